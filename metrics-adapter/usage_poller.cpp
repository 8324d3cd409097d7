#include "metrics-adapter/usage_poller.h"

#include <algorithm>

namespace headroom::metrics {
namespace {

// Few enough to leave the autoscalers their share of the metrics API.
constexpr int kNamespacesAtOnce = 4;

// In order.
std::vector<std::string> namespaces_with_pods(const kube::Store<kube::Pod>& pods) {
  std::vector<std::string> names;
  for (auto it = pods.all().begin(); it != pods.all().end();
       it = pods.all().lower_bound({names.back() + '\0'}))
    names.push_back(it->first.ns);
  return names;
}

}  // namespace

UsagePoller::UsagePoller(Loop& loop, const kube::Cluster& cluster, UsageSource& source, Duration period)
    : loop_(loop), cluster_(cluster), source_(source), period_(period) {}

const Usage* UsagePoller::of(const kube::Node& node) const {
  const auto found = nodes_.find(node.meta.key.name);
  return found == nodes_.end() ? nullptr : fresh(found->second, node.meta);
}

const Usage* UsagePoller::of(const kube::Pod& pod) const {
  const auto samples = pods_.find(pod.meta.key.ns);
  if (samples == pods_.end() || pod.finished()) return nullptr;
  const size_t hash = hash_of_pod(pod.meta.key.ns, pod.meta.key.name);
  const auto found = std::ranges::lower_bound(samples->second, hash, {}, &PodSample::pod);
  return found == samples->second.end() || found->pod != hash ? nullptr : fresh(found->usage, pod.meta);
}

void UsagePoller::keep(const std::string& ns, const ByPod<Usage>& samples) {
  std::vector<PodSample> kept;
  kept.reserve(samples->size());
  for (const auto& [name, usage] : *samples) kept.push_back({hash_of_pod(ns, name), usage});
  std::ranges::sort(kept, {}, &PodSample::pod);
  pods_[ns] = std::move(kept);
}

// A sample from before the object was made is of another that had its name.
const Usage* UsagePoller::fresh(const Usage& usage, const kube::ObjectMeta& object) const {
  const bool usable = usage.time >= object.created &&
                      std::chrono::abs(loop_.now() - usage.time) <= kFreshFor &&
                      std::ranges::none_of(usage.containers, &ContainerUsage::empty);
  return usable ? &usage : nullptr;
}

void UsagePoller::start_round() {
  if (round_.outstanding > 0 || telling_) return;
  round_ = {.namespaces = namespaces_with_pods(cluster_.pods), .outstanding = 1};  // The call for the nodes.
  std::erase_if(
      pods_, [&](const auto& entry) { return !std::ranges::binary_search(round_.namespaces, entry.first); });
  for (int i = 0; i < kNamespacesAtOnce; ++i) read_next_namespace();
  source_.node_usage(lifetime_.guard([this](const Result<NodeUsages>& usages) {
    if (usages) nodes_ = *usages;
    if (!usages) round_.trouble = usages.error().message;
    on_answer();
  }));
}

void UsagePoller::read_next_namespace() {
  if (round_.namespaces.empty()) return;
  const std::string ns = std::move(round_.namespaces.back());
  round_.namespaces.pop_back();
  ++round_.outstanding;
  source_.pod_usage({ns, {}}, lifetime_.guard([this, ns](const Result<ByPod<Usage>>& samples) {
    if (samples) keep(ns, *samples);
    if (!samples) round_.trouble = samples.error().message;
    read_next_namespace();
    on_answer();
  }));
}

void UsagePoller::on_answer() {
  if (--round_.outstanding > 0) return;
  trouble_ = round_.trouble;
  tell_observers(0, loop_.uptime() + Loop::kSlice);
}

void UsagePoller::observe(Task observer) {
  observe_slowly([quick = std::move(observer)](const Task& done) {
    quick();
    done();
  });
}

// Only quick observers share a turn. On a virtual clock all are quick, so nothing comes between them.
void UsagePoller::tell_observers(size_t first, Duration end_of_slice) {
  telling_ = first < observers_.size();
  if (!telling_) return;
  if (loop_.uptime() < end_of_slice) {
    observers_[first](lifetime_.guard([=, this] { tell_observers(first + 1, end_of_slice); }));
  } else {
    next_observer_ = loop_.after(0s, [this, first] { tell_observers(first, loop_.uptime() + Loop::kSlice); });
  }
}

}  // namespace headroom::metrics
