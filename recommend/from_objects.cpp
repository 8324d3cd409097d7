#include <algorithm>

#include "base/text/text.h"
#include "inputs/cluster/kinds.h"
#include "inputs/cluster/reader.h"
#include "kube/objects/autoscaling/histories.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"
#include "kube/objects/requirements.h"
#include "recommend/sources.h"

namespace headroom::recommend {
namespace {

using Histories = std::map<kube::ObjectKey, kube::UsageHistory>;

constexpr std::string_view kOtherSources = "name a usage file, or give --prometheus";

bool is_named(const kube::VerticalAutoscaler& autoscaler, const kube::Reference& named) {
  if (named.kind == kube::kVerticalAutoscalers.kind) return named.name == autoscaler.meta.key.name;
  return named.name == autoscaler.spec.target.name && inputs::names_kind(named, autoscaler.spec.target.kind);
}

bool is_chosen(const kube::VerticalAutoscaler& autoscaler, const Scope& scope) {
  return scope.workloads.empty() || std::ranges::any_of(scope.workloads, [&](const kube::Reference& named) {
           return is_named(autoscaler, named);
         });
}

std::string why_no_advice(const kube::VerticalAutoscaler& autoscaler) {
  if (!autoscaler.spec_error.empty()) return autoscaler.spec_error;
  for (const kube::Condition& condition : autoscaler.status.conditions) {
    if (!condition.message.empty()) return condition.message;
  }
  return "is `headroom run` serving it, with vpa among its components?";
}

using Autoscalers = std::vector<kube::VerticalAutoscaler>;
using Sources = std::map<std::string, const kube::VerticalAutoscaler*>;  // By container.

// Leaves each container to one of a workload's autoscalers. As with pods, the first of the index wins.
Sources share_out(Autoscalers& all, AdviceReport& report) {
  Sources sources;
  for (kube::VerticalAutoscaler& each : all) {
    std::erase_if(each.status.recommendation, [&](const auto& container) {
      const auto [source, is_new] = sources.emplace(container.first, &each);
      if (is_new) return false;
      report.notes.push_back(fmt::format("{}, {}: the advice is that of vpa/{}, though vpa/{} has some too",
                                         text_of(kube::target_of(each)), container.first,
                                         source->second->meta.key.name, each.meta.key.name));
      return true;
    });
  }
  return sources;
}

// What is published is about the pods that run, and a manifest's may be of another class.
bool holds_for(const vpa::Diagnostic& limit, const kube::PodShape& pod) {
  return limit.reason != "Guaranteed" || kube::qos_class(pod) == kube::QosClass::Guaranteed;
}

std::optional<vpa::Diagnostic> limit_below_target(const kube::PodShape& pod, const Autoscalers& all) {
  for (const Resource resource : {Resource::Memory, Resource::Cpu}) {
    for (const kube::Container* container : kube::lasting_containers(pod)) {
      const double limit = vpa::amount_in(container->limits, resource);
      const auto asks_more = [&](const kube::VerticalAutoscaler& each) {
        const auto its = each.status.recommendation.find(container->name);
        return its != each.status.recommendation.end() &&
               vpa::amount_in(its->second.target, resource) > limit;
      };
      if (limit == 0 || std::ranges::none_of(all, asks_more)) continue;
      return vpa::Diagnostic{
          "ContainerLimit",
          fmt::format("{} needs more than its {} limit of {}, which --requests-only leaves as it is",
                      container->name, name_of(resource), amount_text(resource, limit))};
    }
  }
  return std::nullopt;
}

vpa::WorkloadAdvice joint_advice(const vpa::WorkloadFacts& facts, const Autoscalers& all) {
  const Time now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  vpa::WorkloadAdvice joint = vpa::published_advice(facts, all.front(), now);
  for (const kube::VerticalAutoscaler& each : std::span(all).subspan(1)) {
    if (each.status.recommendation.empty()) continue;
    vpa::WorkloadAdvice more = vpa::published_advice(facts, each, now);
    joint.containers.merge(more.containers);
    joint.size = [first = joint.size, second = more.size](const kube::PodShape& pod) {
      return second(first(pod));
    };
  }
  if (joint.limit && !holds_for(*joint.limit, facts.pod)) joint.limit.reset();
  if (!joint.limit && facts.requests_only) joint.limit = limit_below_target(facts.pod, all);
  return joint;
}

std::set<kube::WorkloadId> unadvised_of(const Scope& scope, const std::string& ns, const Autoscalers& all) {
  std::set<kube::WorkloadId> unadvised;
  for (const kube::Reference& named : scope.workloads) {
    const auto advises = [&](const kube::VerticalAutoscaler& each) {
      return is_named(each, named) && !each.status.recommendation.empty();
    };
    if (std::ranges::none_of(all, advises)) unadvised.insert({ns, named.kind, named.name});
  }
  return unadvised;
}

void add_findings(AdviceReport& report, Autoscalers& all, InventoryWorkload workload,
                  const Histories& histories) {
  const Sources sources = share_out(all, report);
  if (!workload.sizes_known) {
    for (const auto& [name, source] : sources) workload.facts.pod.containers.push_back({name});
  }
  const auto adviser = [all](const vpa::WorkloadFacts& facts) { return joint_advice(facts, all); };
  for (ContainerFinding& finding : report.add(kube::target_of(all.front()), std::move(workload), adviser)) {
    const std::string& name = finding.container;
    if (!sources.contains(name)) continue;
    finding.explained = sources.at(name)->rationale.unpack().contains(name);
    finding.cause_known = false;
    const auto history = histories.find(sources.at(name)->meta.key);
    if (history != histories.end() && history->second.containers.contains(name))
      finding.usage =
          vpa::UsageStats::restore(history->second.containers.at(name)).value_or(vpa::UsageStats());
  }
}

Histories read_histories(inputs::ClusterReader& reader, AdviceReport& report) {
  Histories histories;
  const Result<> read = reader.require(kube::kUsageHistories, [&](JsonView json) {
    histories[kube::decode_key(json)] = kube::decode_usage_history(json);
  });
  if (!read)
    report.notes.push_back("usage is not plotted, as its history cannot be read: " + read.error().message);
  return histories;
}

}  // namespace

Result<AdviceReport> report_from_objects(const Scope& scope, bool with_usage) {
  const auto remote = inputs::RemoteCluster::open(scope.cluster);
  if (!remote) return fail("{}; with no cluster, {}", remote.error().message, kOtherSources);
  const std::string ns = scope.namespace_or((*remote)->config().ns);
  inputs::ClusterReader reader(**remote, ns);
  kube::Cluster cluster;
  const Result<> listed =
      reader.require(kube::kVerticalAutoscalers, inputs::store_in(cluster, kube::kVerticalAutoscalers));
  if (!listed && listed.error().http_status != http::kNotFound) return fail(listed.error());
  Autoscalers autoscalers;
  for (const auto& [target, its] : cluster.by_workload.autoscaled()) {
    for (const kube::VpaPtr& autoscaler : its.vertical) {
      if (is_chosen(*autoscaler, scope)) autoscalers.push_back(*autoscaler);
    }
  }
  if (autoscalers.empty())
    return fail("there is no {}VerticalPodAutoscaler in {}; to do without one, {}",
                scope.workloads.empty() ? "" : "such ", place_of(ns), kOtherSources);
  Result<InventoryWorkloads> all = read_workloads_to_advise(reader, cluster);
  if (!all) return fail(all.error());

  AdviceReport report{.source = fmt::format("the VerticalPodAutoscalers in {}",
                                            ns.empty() ? "all namespaces" : place_of(ns))};
  for (const auto& [key, workload] : *all) report.seen.insert(key);
  report.unadvised = unadvised_of(scope, ns, autoscalers);
  std::map<kube::WorkloadId, Autoscalers> by_target;
  InventoryWorkloads targets;
  for (const kube::VerticalAutoscaler& autoscaler : autoscalers) {
    if (autoscaler.status.recommendation.empty()) {
      report.notes.push_back(fmt::format("{} has no recommendation yet: {}", autoscaler.meta.key.text(),
                                         why_no_advice(autoscaler)));
      continue;
    }
    const kube::WorkloadId key = kube::target_of(autoscaler);
    by_target[key].push_back(autoscaler);
    targets[key] = all->try_emplace(key, InventoryWorkload{autoscaler.spec.target.api_version}).first->second;
  }
  Result<InventoryWorkloads> selected = select_workloads(std::move(targets), scope, report);
  if (!selected) return fail(selected.error());
  const Histories histories = with_usage ? read_histories(reader, report) : Histories();
  for (auto& [key, workload] : *selected)
    add_findings(report, by_target[key], std::move(workload), histories);
  std::erase_if(report.findings,
                [](const ContainerFinding& each) { return !each.advice.cpu && !each.advice.memory; });
  if (report.findings.empty() && !report.notes.empty()) return fail("{}", join(report.notes, "; "));
  std::ranges::copy(reader.notes(), std::back_inserter(report.notes));
  return report;
}

}  // namespace headroom::recommend
