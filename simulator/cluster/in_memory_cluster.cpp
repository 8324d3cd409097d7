#include "simulator/cluster/in_memory_cluster.h"

#include "kube/objects/requirements.h"
#include "simulator/cluster/workload_controller.h"

namespace headroom::simulator {
namespace {

kube::Allocation allocation_of(const kube::PodShape& shape, kube::Resize stage) {
  kube::Allocation allocation{.resize = stage};
  for (const kube::Container* container : kube::lasting_containers(shape))
    allocation.by_container[container->name] = {container->requests, container->limits, container->requests};
  return allocation;
}

}  // namespace

InMemoryCluster::InMemoryCluster(Loop& time, Delays lags) : loop(time), delays(lags) {
  objects.pods.observe([this](const kube::PodPtr& before, const kube::PodPtr& now) {
    if (PodOwner* owner = owner_of(now ? *now : *before)) owner->on_pod(before, now);
    if (!now) owners_.erase(before->meta.uid);
  });
}

InMemoryCluster::~InMemoryCluster() = default;

PodOwner* InMemoryCluster::owner_of(const kube::Pod& pod) const {
  const auto found = owners_.find(pod.meta.uid);
  return found == owners_.end() ? nullptr : found->second;
}

void InMemoryCluster::edit(const kube::Pod& pod, const std::function<void(kube::Pod&)>& change) {
  const kube::PodPtr present = objects.pods.find(pod.meta.key);
  if (!present) return;
  kube::Pod changed = *present;
  change(changed);
  store(objects.pods, std::move(changed));
}

void InMemoryCluster::after(Duration delay, Task task) {
  if (delay == 0s) return task();
  const auto timer = timers_.emplace(timers_.end());
  *timer = loop.after(delay, [this, timer, due = std::move(task)] {
    due();
    timers_.erase(timer);
  });
}

WorkloadController& InMemoryCluster::deploy(const kube::ApiResource& kind, kube::Scale scale, kube::Pod pod) {
  WorkloadController& workload = workloads.emplace_back(*this, kind, std::move(scale), std::move(pod));
  workloads_by_key_.emplace(workload.scale().meta.key, &workload);
  return workload;
}

WorkloadController* InMemoryCluster::find(const std::string& ns, const kube::Reference& target) {
  for (auto [entry, end] = workloads_by_key_.equal_range({ns, target.name}); entry != end; ++entry) {
    if (entry->second->kind().kind == target.kind) return entry->second;
  }
  return nullptr;
}

bool InMemoryCluster::create(kube::Pod pod, PodOwner& owner) {
  if (mutate) mutate(pod);
  if (validate && !validate(pod)) return false;
  owners_[pod.meta.uid] = &owner;
  pod.node_name.empty() ? void(store(objects.pods, std::move(pod))) : owner.start(std::move(pod));
  return true;
}

void InMemoryCluster::bind(kube::Pod pod, const std::string& node) {
  pod.node_name = node;
  PodOwner* owner = owner_of(pod);
  if (owner == nullptr) return void(store(objects.pods, std::move(pod)));
  pod.unscheduled.reset();
  pod.trouble_if_any.reset();
  owner->start(std::move(pod));
}

void InMemoryCluster::remove(const kube::Pod& pod, Duration grace) {
  if (pod.meta.deleting) return;
  PodOwner* owner = owner_of(pod);
  owner == nullptr ? objects.pods.erase(pod.meta.key) : owner->remove(pod, grace);
}

Result<> InMemoryCluster::resize(kube::Pod pod, const kube::PodShape& size) {
  const kube::PodShape running = kube::running_shape(pod);
  pod.shape = size;
  ++pod.meta.generation;
  if (Result<> valid = validate ? validate(pod) : Result<>(); !valid) return valid;
  if (delays.resize == 0s) answer_resize(pod, running);
  store(objects.pods, pod);
  if (delays.resize == 0s || pod.node_name.empty()) return {};
  after(delays.resize, [this, pod] {
    edit(pod, [this](kube::Pod& asked) { answer_resize(asked, kube::running_shape(asked)); });
  });
  return {};
}

void InMemoryCluster::grant(kube::Pod& pod) const {
  pod.allocation =
      delays.resize == 0s ? Shared<kube::Allocation>() : allocation_of(*pod.shape, kube::Resize::None);
}

void InMemoryCluster::answer_resize(kube::Pod& pod, const kube::PodShape& running) const {
  const kube::Resize answer = kubelet_answer ? kubelet_answer(pod) : kube::Resize::None;
  if (answer == kube::Resize::None) return grant(pod);
  pod.allocation = allocation_of(running, answer);
  kube::PodTrouble trouble = pod.trouble();
  trouble.resize_since = loop.now();
  pod.trouble_if_any = std::move(trouble);
}

}  // namespace headroom::simulator
