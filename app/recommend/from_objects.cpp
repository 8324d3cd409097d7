#include <algorithm>

#include "app/recommend/cluster_reader.h"
#include "app/recommend/sources.h"
#include "base/text.h"
#include "kube/objects/usage_history.h"
#include "kube/objects/vertical_autoscaler.h"

namespace headroom::app::recommend {
namespace {

using Histories = std::map<kube::ObjectKey, kube::UsageHistory>;

constexpr std::string_view kOtherSources = "name a usage file, or give --prometheus";

bool is_chosen(const kube::VerticalAutoscaler& autoscaler, const Scope& scope) {
  return scope.workloads.empty() || std::ranges::any_of(scope.workloads, [&](const kube::Reference& named) {
           if (named.kind == kube::kVerticalAutoscalers.kind) return named.name == autoscaler.meta.key.name;
           return named.name == autoscaler.spec.target.name &&
                  lowercase(named.kind) == lowercase(autoscaler.spec.target.kind);
         });
}

std::string why_no_advice(const kube::VerticalAutoscaler& autoscaler) {
  if (!autoscaler.spec_error.empty()) return autoscaler.spec_error;
  for (const kube::Condition& condition : autoscaler.status.conditions) {
    if (!condition.message.empty()) return condition.message;
  }
  return "is `headroom run` serving it, with vpa among its components?";
}

vpa::Advice advice_of(const kube::ContainerRecommendation& recommendation,
                      const kube::ContainerRationale& rationale) {
  vpa::Advice advice;
  advice.confidence = rationale.confidence;
  advice.caution = rationale.caution;
  for (const Resource resource : kResources) {
    const std::string name(vpa::name_of(resource));
    if (!recommendation.target.contains(name)) continue;
    const double request = amounts_of(recommendation.target)[resource];
    const double limit = amounts_of(rationale.limits)[resource];
    advice[resource] = {.request = request,
                        .limit = limit > 0 ? std::max(limit, request) : 0,
                        .lower = amounts_of(recommendation.lower_bound)[resource],
                        .upper = std::max(request, amounts_of(recommendation.upper_bound)[resource]),
                        .confidence = rationale.confidence,
                        .reason = rationale.reasons.contains(name) ? rationale.reasons.at(name) : ""};
  }
  return advice;
}

void add_findings(Report& report, const kube::VerticalAutoscaler& autoscaler, const Workloads& workloads,
                  const Histories& histories) {
  const kube::Reference& target = autoscaler.spec.target;
  const WorkloadKey key{autoscaler.meta.key.ns, target.kind, target.name};
  Workload workload = workloads.contains(key) ? workloads.at(key) : Workload{target.api_version};
  const kube::Recommendation& recommendation = autoscaler.status.recommendation;
  if (workload.containers.empty()) {
    for (const auto& [name, container] : recommendation) workload.containers.try_emplace(name);
  }
  const auto history = histories.find(autoscaler.meta.key);
  for (Finding& finding : findings_of(key, workload)) {
    const std::string& name = finding.container;
    if (!recommendation.contains(name)) continue;
    finding.explained = autoscaler.rationale.contains(name);
    finding.cause_known = false;
    finding.advice = advice_of(recommendation.at(name), finding.explained ? autoscaler.rationale.at(name)
                                                                          : kube::ContainerRationale());
    if (history != histories.end() && history->second.containers.contains(name))
      finding.usage = vpa::Usage::restore(history->second.containers.at(name)).value_or(vpa::Usage());
    report.findings.push_back(std::move(finding));
  }
}

Histories read_histories(ClusterReader& reader, const std::string& ns, Report& report) {
  Histories histories;
  const Result<> read = reader.list(kube::kUsageHistories, ns, [&](JsonView json) {
    histories[kube::decode_key(json)] = kube::decode_usage_history(json);
  });
  if (!read)
    report.notes.push_back("usage is not plotted, as its history cannot be read: " + read.error().message);
  return histories;
}

}  // namespace

Result<Report> report_from_objects(const Scope& scope, bool with_usage) {
  const Result<kube::ClientConfig> config = kube::find_config(scope.cluster);
  if (!config) return fail("{}; with no cluster, {}", config.error().message, kOtherSources);
  const std::string ns = scope.namespace_or(config->ns);
  ClusterReader reader(*config);

  std::vector<kube::VerticalAutoscaler> autoscalers;
  const Result<> listed = reader.list(kube::kVerticalAutoscalers, ns, [&](JsonView json) {
    if (auto autoscaler = kube::decode_vertical_autoscaler(json); is_chosen(autoscaler, scope))
      autoscalers.push_back(std::move(autoscaler));
  });
  if (!listed && listed.error().http_status != http::kNotFound) return fail(listed.error());
  if (autoscalers.empty())
    return fail("there is no {}VerticalPodAutoscaler in {}; to do without one, {}",
                scope.workloads.empty() ? "" : "such ", place_of(ns), kOtherSources);
  const Result<Workloads> workloads = reader.workloads(ns);
  if (!workloads) return fail(workloads.error());

  Report report{.source = fmt::format("the VerticalPodAutoscalers in {}",
                                      ns.empty() ? "all namespaces" : place_of(ns))};
  const Histories histories = with_usage ? read_histories(reader, ns, report) : Histories();
  for (const kube::VerticalAutoscaler& autoscaler : autoscalers) {
    if (autoscaler.status.recommendation.empty())
      report.notes.push_back(fmt::format("{} has no recommendation yet: {}", autoscaler.meta.key.text(),
                                         why_no_advice(autoscaler)));
    add_findings(report, autoscaler, *workloads, histories);
  }
  if (report.findings.empty() && !report.notes.empty()) return fail("{}", join(report.notes, "; "));
  std::ranges::copy(reader.notes(), std::back_inserter(report.notes));
  return report;
}

}  // namespace headroom::app::recommend
