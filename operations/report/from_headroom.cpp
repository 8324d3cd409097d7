#include "base/text/text.h"
#include "forecast/stored_format.h"
#include "hpa/prediction/demand.h"
#include "insight/anomalies/anomaly.h"
#include "insight/capacity/history.h"
#include "insight/workloads/documents.h"
#include "insight/workloads/wording.h"
#include "operations/report/live.h"

namespace headroom::operations::report {
namespace {

using insight::ReportInput;
using insight::Topic;

Result<> read_anomalies(inputs::RemoteCluster& remote, ReportInput& input) {
  return decode_reply(remote.ask_headroom(insight::kAnomalies, {input.ns, ""}), [&](JsonView list) {
    std::vector<insight::Anomaly> anomalies;
    for (const JsonView item : list["items"].items()) {
      if (auto anomaly = insight::decode_anomaly(item)) anomalies.push_back(std::move(*anomaly));
    }
    input.anomalies = std::move(anomalies);
  });
}

Result<> read_rescales(inputs::RemoteCluster& remote, ReportInput& input) {
  return decode_reply(remote.ask_headroom(insight::kStatusResource, {input.ns, ""}), [&](JsonView list) {
    for (const JsonView item : list["items"].items()) {
      insight::WorkloadStatus status = insight::decode_status(item);
      const auto subject = input.subjects.find(status.id);
      if (subject == input.subjects.end() || status.scaling.empty()) continue;
      insight::ReviewSubject& known = subject->second;
      insight::Scaling& scaling = status.scaling.front();
      known.rescales = std::move(scaling.changes);
      if (scaling.role != insight::Scaling::Role::Published && known.autoscaler &&
          known.autoscaler->kind == kube::AutoscalerKind::Hpa)
        known.left_to_another = scaling.role == insight::Scaling::Role::Observes;
      known.counts_foreign_pods = std::ranges::count(status.troubles, insight::Trouble::Kind::ForeignPods,
                                                     &insight::Trouble::kind) > 0;
    }
  });
}

Result<> read_history(inputs::RemoteCluster& remote, ReportInput& input) {
  return decode_reply(remote.ask_headroom(insight::kCapacityHistories, {"", insight::kClusterHistoryName}),
                      [&](JsonView object) {
                        add_history(input, insight::restore_history(kube::decode_load_history(object)));
                      });
}

// What an autoscaler that only observes has learned. Prometheus can do as well, so a failure is no matter.
void read_learned_demand(inputs::RemoteCluster& remote, ReportInput& input) {
  std::map<kube::ObjectKey, insight::ReviewSubject*> waiting;
  for (auto& [id, subject] : input.subjects) {
    if (subject.autoscaler && !subject.demand)
      waiting[{id.ns, kube::load_history_name(subject.autoscaler->spec.target)}] = &subject;
  }
  if (waiting.empty()) return;
  std::ignore = remote.list(kube::kLoadHistories, input.ns, [&](JsonView json) {
    const kube::LoadHistory stored = kube::decode_load_history(json);
    if (!waiting.contains(stored.meta.key)) return;
    insight::ReviewSubject& subject = *waiting.at(stored.meta.key);
    const std::vector<kube::MetricSpec>& metrics = subject.autoscaler->spec.metrics;
    for (size_t i = 0; i < metrics.size() && !subject.demand; ++i) {
      const auto series = stored.series.find(hpa::series_name(metrics[i]));
      if (series == stored.series.end()) continue;
      if (const Result<Series> total = forecast::decode(series->second); total && total->size() > 1)
        subject.demand = {i, *total};
    }
  });
}

}  // namespace

void ask_headroom(inputs::RemoteCluster& remote, const ReportRequest& request, ReportInput& input) {
  // By the cause, which is mostly the same for all.
  std::map<std::string, std::vector<std::string>> unanswered;
  const auto ask = [&](bool wanted, const char* what,
                       Result<> (*read)(inputs::RemoteCluster&, ReportInput&)) {
    if (const Result<> answer = wanted ? read(remote, input) : Result<>(); !answer)
      unanswered[answer.error().message].emplace_back(what);
  };
  const bool any_autoscaler = std::ranges::any_of(
      input.subjects, [](const auto& entry) { return entry.second.autoscaler != nullptr; });
  ask(request.options.has(Topic::Anomalies), "anomalies", read_anomalies);
  ask(request.wants_opportunities() && any_autoscaler, "which autoscalers flap", read_rescales);
  ask(request.options.has(Topic::Outlook) && !input.usage_summary.nodes.empty(), "the history that it keeps",
      read_history);
  for (const auto& [cause, subjects] : unanswered)
    input.unknowns.push_back({fmt::format("What a running Headroom would tell: {}.", join(subjects, ", ")),
                              insight::sentence(cause)});
  if (request.wants_opportunities()) read_learned_demand(remote, input);
}

}  // namespace headroom::operations::report
