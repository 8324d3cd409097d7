#include "insight/anomalies/detector.h"

#include <algorithm>

#include "history/workload_history.h"
#include "kube/cluster/owners.h"
#include "metrics-adapter/usage_poller.h"

namespace headroom::insight {
namespace {

constexpr int kRoundsInStep = WorkloadDetector::kStep / metrics::UsagePoller::kPeriod;

// A workload that is scaled to zero over a weekend keeps what was learned.
constexpr Duration kForgottenAfter = 72h;

// So long may a new pod lack a sample without making its workload's total doubtful.
constexpr Duration kFirstSample = 5min;

struct Seen {
  std::vector<PodUsage> pods;
  bool whole = true;
};

bool is_service(const kube::PodPtr& pod) {
  const kube::Reference& owner = *pod->meta.controller;
  return pod->phase == kube::PodPhase::Running && !pod->meta.deleting && !owner.name.empty() &&
         owner.kind != "Job";
}

// The pods of a StatefulSet or DaemonSet have roles or nodes of their own, and rightly differ.
std::string_view revision_of(const kube::Pod& pod) {
  const kube::Reference& owner = *pod.meta.controller;
  return owner.kind == "ReplicaSet" || owner.kind == "ReplicationController" ? owner.name
                                                                             : std::string_view();
}

Seen seen_of(const std::vector<kube::PodPtr>& pods, const metrics::UsagePoller& poller, Time now) {
  Seen seen;
  for (const kube::PodPtr& pod : pods) {
    if (!is_service(pod)) continue;
    const Time started = pod->started.value_or(pod->meta.created);
    const metrics::Usage* usage = poller.of(*pod);
    if (usage != nullptr)
      seen.pods.push_back({pod->meta.key.name, revision_of(*pod), started, usage->total()});
    seen.whole &= usage != nullptr || now - started <= kFirstSample;
  }
  return seen;
}

}  // namespace

void AnomalyDetector::observe(const kube::Cluster& cluster, const metrics::UsagePoller& poller,
                              const history::WorkloadHistory& history, Time now) {
  if (rounds_++ % kRoundsInStep != 0) return;
  present_.clear();
  for (const auto& [id, pods] : cluster.by_workload.all_pods()) {
    if (std::ranges::none_of(pods, is_service)) continue;
    auto found = workloads_.find(id);
    if (found == workloads_.end())
      found = workloads_.emplace(id, Watched{{id.ns, kube::top_owner_of(cluster, *pods.front())}}).first;
    Watched& watched = found->second;
    watched.last_round = rounds_;
    const Seen seen = seen_of(pods, poller, now);
    if (seen.pods.empty()) continue;
    watched.detector.observe(now, seen.pods, {seen.whole ? history.find(id) : nullptr, history.now()});
    present_.insert(present_.end(), watched.detector.present().begin(), watched.detector.present().end());
  }
  std::erase_if(workloads_, [&](const auto& entry) {
    return (rounds_ - entry.second.last_round) * poller.period() > kForgottenAfter;
  });
}

}  // namespace headroom::insight
