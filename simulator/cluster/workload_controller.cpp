#include "simulator/cluster/workload_controller.h"

#include <algorithm>

#include "base/check.h"
#include "base/text/text.h"

namespace headroom::simulator {
namespace {

constexpr Duration kAgeOfFirstPods = 2h;
constexpr Duration kCountsKeptFor = 1h;
constexpr Duration kRetryAfterRefusal = 1min;

// As Kubernetes chooses: a pod with no node goes first, and then one that is not ready.
int worth_keeping(const WorkloadController::Replica& replica) {
  return (replica.pod->node_name.empty() ? 0 : 1) + (replica.pod->serving() ? 1 : 0);
}

}  // namespace

WorkloadController::WorkloadController(InMemoryCluster& cluster, kube::ApiResource kind, kube::Scale scale,
                                       kube::Pod pod)
    : cluster_(cluster), kind_(std::move(kind)), scale_(std::move(scale)), template_(std::move(pod)) {
  for (int32_t i = 0; i < scale_.replicas; ++i) add_pod(began_ - kAgeOfFirstPods - cluster.delays.startup);
  set_replicas(scale_.replicas);
}

void WorkloadController::set_replicas(int32_t replicas) {
  scale_.replicas = scale_.status_replicas = replicas;
  cluster_.after(cluster_.delays.reconcile, [this] { reconcile(); });
  if (kube::Store<kube::Scale>* scales = cluster_.objects.scales_of({kind_.api_version(), kind_.kind}))
    scale_.meta.resource_version = cluster_.store(*scales, scale_);
}

void WorkloadController::reconcile() {
  while (std::ssize(replicas_) > scale_.replicas)
    terminate(*std::ranges::min_element(replicas_.rbegin(), replicas_.rend(), {}, worth_keeping)->pod);
  while (std::ssize(replicas_) < scale_.replicas) {
    if (add_pod(cluster_.loop.now())) continue;
    retry_ = cluster_.loop.after(kRetryAfterRefusal, [this] { reconcile(); });
    return;
  }
}

bool WorkloadController::add_pod(Time created) {
  kube::Pod pod = template_;
  pod.meta.key = {scale_.meta.key.ns, fmt::format("{}-{}", scale_.meta.key.name, ++pods_made_)};
  if (cluster_.objects.pods.find(pod.meta.key)) pod.meta.key.name += "-" + lowercase(kind_.kind);
  pod.meta.uid = fmt::format("{}/{}", pods_made_, scale_.meta.uid);
  pod.meta.created = created;
  return cluster_.create(std::move(pod), *this);
}

void WorkloadController::start(kube::Pod pod) {
  const Time now = cluster_.loop.now();
  pod.started = now == began_ ? std::min(pod.meta.created, now) : now;
  const Time ready = *pod.started + cluster_.delays.startup;
  cluster_.grant(pod);
  cluster_.store(cluster_.objects.pods, pod);
  find(pod)->starting = cluster_.loop.after(ready - now, [this, pod, ready] {
    cluster_.edit(pod, [&](kube::Pod& started) {
      started.phase = kube::PodPhase::Running;
      started.ready = kube::Readiness::True;
      started.ready_changed = ready;
    });
  });
}

void WorkloadController::remove(const kube::Pod& pod, Duration /*grace*/) {
  terminate(pod);
  cluster_.after(cluster_.delays.reconcile, [this] { reconcile(); });
}

void WorkloadController::terminate(const kube::Pod& pod) {
  const Duration shutdown = pod.node_name.empty() ? 0s : cluster_.delays.shutdown;
  Task erase = [this, key = pod.meta.key] { cluster_.objects.pods.erase(key); };
  if (shutdown > 0s) cluster_.edit(pod, [](kube::Pod& leaving) { leaving.meta.deleting = true; });
  cluster_.after(shutdown, std::move(erase));
}

void WorkloadController::on_pod(const kube::PodPtr& before, const kube::PodPtr& after) {
  if (before && before->meta.deleting) return;
  if (!before) {
    replicas_.push_back({after});
  } else if (!after || after->meta.deleting) {
    replicas_.erase(find(*before));
  } else {
    find(*before)->pod = after;
    resizes_ += after->meta.generation - before->meta.generation;
  }
  const auto waits = [](const kube::PodPtr& pod) { return pod && pod->node_name.empty() ? 1 : 0; };
  unplaced_ += waits(after) - waits(before);
  const bool serves = after && after->serving();
  if (serves == (before && before->serving())) return;
  // One that goes has served at this instant, when it was last measured.
  serves ? count_ready(1, after->ready_changed) : count_ready(-1, cluster_.loop.now() + 1us);
}

std::vector<WorkloadController::Replica>::iterator WorkloadController::find(const kube::Pod& pod) {
  const auto is_it = [&](const Replica& replica) { return replica.pod->meta.uid == pod.meta.uid; };
  const auto found = std::find_if(replicas_.rbegin(), replicas_.rend(), is_it);
  CHECK(found != replicas_.rend());
  return std::prev(found.base());
}

void WorkloadController::count_ready(int32_t change, Time since) {
  ready_counts_.emplace_back(since, ready() + change);
  while (ready_counts_.size() > 1 && ready_counts_[1].first < cluster_.loop.now() - kCountsKeptFor)
    ready_counts_.pop_front();
}

int32_t WorkloadController::ready_at(Time recently) const {
  const auto found = std::find_if(ready_counts_.rbegin(), ready_counts_.rend(),
                                  [&](const auto& count) { return count.first <= recently; });
  return found == ready_counts_.rend() ? 0 : found->second;
}

}  // namespace headroom::simulator
