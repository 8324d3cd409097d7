#include <algorithm>

#include "base/log.h"
#include "hpa/decision/settings.h"
#include "hpa/prediction/demand_forecaster.h"
#include "insight/workloads/commands.h"
#include "operations/report/sources.h"
#include "render/progress.h"
#include "simulator/simulation.h"

namespace headroom::operations::report {
namespace {

using insight::PredictionTrial;
using insight::ReviewSubject;

// Each takes up to half a second.
constexpr size_t kMostTrials = 30;

constexpr Duration kLeastHistory = 4 * 24h;
constexpr Duration kReplayed = 2 * 24h;
constexpr Duration kWarmUp = 2h;
constexpr Duration kShortageWorthMending = 10min;

bool is_candidate(const ReviewSubject& subject) {
  if (!subject.autoscaler || !subject.demand) return false;
  const kube::AutoscalerSpec& spec = subject.autoscaler->spec;
  const hpa::Tuning tuning = hpa::read_tuning(subject.autoscaler->annotations);
  const bool is_ignored = subject.left_to_another && tuning.predictive == hpa::Predictive::Enabled &&
                          !insight::scales_on_forecasts(spec);
  const bool undecided = is_ignored || tuning.predictive == hpa::Predictive::Observe ||
                         (tuning.predictive == hpa::Predictive::Unset && !hpa::wants_forecasts(spec, tuning));
  const Series& demand = subject.demand->total;
  return undecided && spec.min_replicas < spec.max_replicas &&
         spec.metrics.at(subject.demand->metric).id.container.empty() &&
         demand.back().time - demand.front().time >= kLeastHistory;
}

// The workload alone, as a Deployment, with the one metric whose past is known.
simulator::Scenario scenario_of(const ReviewSubject& subject, const simulator::Scenario& base) {
  const kube::ObjectKey key = subject.id.key();
  const kube::Reference target{kube::kDeployments.api_version(), kube::kDeployments.kind, key.name};
  kube::Autoscaler autoscaler{
      .meta = {key}, .annotations = subject.autoscaler->annotations, .spec = subject.autoscaler->spec};
  autoscaler.annotations.erase(std::string(hpa::kJournalAnnotation));
  autoscaler.spec.target = target;
  autoscaler.spec.metrics = {subject.autoscaler->spec.metrics.at(subject.demand->metric)};
  const inputs::WorkloadManifest workload{
      .resource = kube::kDeployments,
      .scale = {.meta = {key},
                .replicas = std::clamp(subject.totals.pods, 1, inputs::kMostReplicas),
                .selector = kube::Selector({{"app", kube::Requirement::Operator::In, {"replayed"}}})},
      .pod = {.meta = {.key = key, .labels = kube::Labels{{"app", "replayed"}}, .controller = target},
              .shape = subject.pod->shape}};

  const Time end = std::chrono::floor<std::chrono::seconds>(subject.demand->total.back().time);
  return {.manifests = {.workloads = {workload}, .autoscalers = {autoscaler}},
          .loads = {{key, autoscaler.spec.metrics.front().id.name, subject.demand->total}},
          .from = end - kReplayed - kWarmUp,
          .to = end,
          .pod_startup = subject.startup,
          .metric_delay = base.metric_delay,
          .pod_capacity = base.pod_capacity,
          .settings = base.settings};
}

std::optional<PredictionTrial> trial_of(const ReviewSubject& subject, const simulator::Scenario& base) {
  simulator::Scenario scenario = scenario_of(subject, base);
  const Time start = scenario.from + kWarmUp;
  const auto replay = [&](simulator::Mode mode) {
    scenario.mode = mode;
    return simulator::simulate(scenario).workloads.at(0);
  };
  const auto outcome_of = [&](const simulator::WorkloadRun& run) {
    const simulator::Summary summary = summarize(run, scenario.settings.sync_period, start);
    return PredictionTrial::Outcome{summary.unserved.value_or(0), summary.short_of_pods, summary.pod_hours};
  };
  const simulator::WorkloadRun reactive = replay(simulator::Mode::Reactive);
  PredictionTrial trial{.span = kReplayed, .reactive = outcome_of(reactive)};
  if (trial.reactive.short_of_pods < kShortageWorthMending) return std::nullopt;
  for (const simulator::Row& row : reactive.rows) {
    if (row.time >= start)
      trial.most_pods_lacking =
          std::max(trial.most_pods_lacking, reactive.unserved(row) / *reactive.pod_capacity);
  }
  trial.predictive = outcome_of(replay(simulator::Mode::Predictive));
  return trial;
}

}  // namespace

void try_prediction(insight::ReportInput& input, const simulator::Scenario& base, std::ostream& errors) {
  std::vector<ReviewSubject*> subjects = input.largest_first();
  std::erase_if(subjects, [](const ReviewSubject* subject) { return !is_candidate(*subject); });
  if (subjects.size() > kMostTrials) {
    input.unknowns.push_back({fmt::format("Whether {} smaller workloads would gain from prediction.",
                                          subjects.size() - kMostTrials),
                              "Take one namespace with -n, or simulate one with --compare."});
    subjects.resize(kMostTrials);
  }
  log::configure(log::Level::Error, log::Format::Text);  // A replay's warnings are not of the real cluster.
  render::Progress progress(errors, "Trying prediction");
  for (size_t i = 0; i < subjects.size(); ++i) {
    subjects[i]->trial = trial_of(*subjects[i], base);
    progress.show(static_cast<double>(i + 1) / static_cast<double>(subjects.size()));
  }
}

}  // namespace headroom::operations::report
