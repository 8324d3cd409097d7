#include "inputs/cluster/reader.h"

#include "base/text/text.h"
#include "kube/cluster/owners.h"
#include "kube/placement_kinds.h"

namespace headroom::inputs {

Result<> ClusterReader::read(const kube::ApiResource& kind, const Take& take, const http::Query& query) {
  const auto take_or_leave_out = [&](JsonView json) {
    const Result<> taken = try_decode([&] { take(json); });
    if (taken) return;
    gaps_.push_back({Gap::Cause::BadObject,
                     kind.plural,
                     {fmt::format("{} {} is left out: {}", kind.kind, kube::decode_key(json).text(),
                                  taken.error().message)}});
  };
  return remote_.list(kind, ns_, take_or_leave_out, query);
}

Result<> ClusterReader::require(const kube::ApiResource& kind, const Take& take) {
  const Result<> listed = read(kind, take, {});
  return listed ? listed : remote_.failure(listed.error());
}

bool ClusterReader::list(const kube::ApiResource& kind, const Take& take, const http::Query& query) {
  const Result<> listed = read(kind, take, query);
  if (listed || listed.error().http_status == http::kNotFound) return listed.has_value();
  const auto add = [&](Gap::Cause cause, std::string text) {
    gaps_.push_back({cause, kind.plural, {std::move(text), listed.error().http_status}});
  };
  if (listed.error().http_status == http::kForbidden) {
    add(Gap::Cause::Forbidden, fmt::format("you may not list {} {}", kind.qualified_name(),
                                           ns_.empty() ? "across the cluster" : "in namespace " + ns_));
  } else {
    add(Gap::Cause::Failed,
        fmt::format("the {} cannot be listed: {}", kind.qualified_name(), listed.error().message));
  }
  return true;
}

void ClusterReader::load(kube::Cluster& cluster, const std::vector<kube::ApiResource>& kinds) {
  for (const kube::ApiResource& kind : kinds) list(kind, store_in(cluster, kind));
}

Result<> ClusterReader::outcome() const {
  for (const Gap& gap : gaps_) {
    if (gap.cause == Gap::Cause::Failed) return remote_.failure(gap.error);
  }
  return {};
}

std::string ClusterReader::forbidden() const {
  std::vector<std::string> plurals;
  for (const Gap& gap : gaps_) {
    if (gap.cause == Gap::Cause::Forbidden) plurals.push_back(gap.plural);
  }
  return join(plurals, ", ");
}

std::vector<std::string> ClusterReader::notes() const {
  std::vector<std::string> notes;
  for (const Gap& gap : gaps_) {
    if (gap.cause != Gap::Cause::Forbidden) notes.push_back(gap.error.message);
  }
  if (const std::string plurals = forbidden(); !plurals.empty())
    notes.push_back(fmt::format("you may not list {}, so the answer takes it that there are none", plurals));
  return notes;
}

kube::ObjectSink sink_of(kube::Cluster& cluster, const kube::ApiResource& kind) {
  kube::ObjectSink sink;
  const auto offer = [&](const kube::ApiResource& its_kind, auto& store, auto decode) {
    if (its_kind.plural == kind.plural) sink = kube::sink_into(store, decode);
  };
  offer(kube::kPods, cluster.pods, kube::decode_pod);
  offer(kube::kJobs, cluster.jobs, kube::decode_job);
  offer(kube::kDisruptionBudgets, cluster.disruption_budgets, kube::decode_disruption_budget);
  offer(kube::kResourceQuotas, cluster.quotas, kube::decode_resource_quota);
  offer(kube::kLimitRanges, cluster.limit_ranges, kube::decode_limit_range);
  offer(kube::kPriorityClasses, cluster.priority_classes, kube::decode_priority_class);
  offer(kube::kVerticalAutoscalers, cluster.vpas, kube::decode_vertical_autoscaler);
  offer(kube::kLoadHistories, cluster.load_histories, kube::decode_load_history);
  kube::for_each_placement_kind(cluster, offer);
  for (kube::WorkloadStore& store : cluster.workloads) offer(store.resource, store.scales, store.decode);
  for (const auto either : {kube::AutoscalerKind::Hpa, kube::AutoscalerKind::Autoscaler}) {
    offer(kube::resource_of(either), cluster.store_of(either),
          [either](JsonView json) { return kube::decode_autoscaler(json, either); });
  }
  return sink;
}

ClusterReader::Take store_in(kube::Cluster& cluster, const kube::ApiResource& kind) {
  const kube::ObjectSink sink = sink_of(cluster, kind);
  return sink.put ? sink.put : [](JsonView /*object*/) {};
}

}  // namespace headroom::inputs
