#include "metrics-adapter/usage_poller.h"

#include <algorithm>

#include "metrics-adapter/name_hash.h"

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

Resources PolledUsage::total() const {
  Resources sum;
  for (const PolledContainer& container : containers()) sum += container.used;
  return sum;
}

UsagePoller::Samples::Samples(const std::string& ns, const std::unordered_map<std::string, Usage>& by_name) {
  using Window = decltype(PolledUsage::window);
  size_t count = 0;
  for (const auto& [name, usage] : by_name) count += usage.containers.size();
  containers_.reserve(count);  // So that they never move.
  usages_.reserve(by_name.size());
  for (const auto& [name, usage] : by_name) {
    if (std::ranges::any_of(usage.containers, &ContainerUsage::empty)) continue;
    usages_.push_back({hash_of_name(ns, name), usage.time,
                       std::chrono::ceil<Window>(std::clamp<Duration>(usage.window, 0s, Window::max())),
                       static_cast<uint32_t>(usage.containers.size()),
                       containers_.data() + containers_.size()});
    for (const ContainerUsage& container : usage.containers)
      containers_.push_back(
          {ns.empty() ? Shared<std::string>() : Shared<std::string>(container.name), container.load()});
  }
  std::ranges::sort(usages_, {}, &PolledUsage::hash);
}

// A sample from before the object was made is of another that had its name.
const PolledUsage* UsagePoller::Samples::fresh(uint64_t hash, Time created, Time now) const {
  const std::span<const PolledUsage> found = with_hash(usages_, hash);
  const bool usable =
      !found.empty() && found[0].time >= created && std::chrono::abs(now - found[0].time) <= kFreshFor;
  return usable ? found.data() : nullptr;
}

UsagePoller::UsagePoller(Loop& loop, const kube::Cluster& cluster, UsageSource& source, Duration period)
    : loop_(loop), cluster_(cluster), source_(source), period_(period) {}

const PolledUsage* UsagePoller::of(const kube::Node& node) const {
  return nodes_.fresh(hash_of_name("", node.meta.key.name), node.meta.created, loop_.now());
}

const PolledUsage* UsagePoller::of(const kube::Pod& pod) const {
  const auto samples = pods_.find(pod.meta.key.ns);
  if (samples == pods_.end() || pod.finished()) return nullptr;
  return samples->second.fresh(hash_of_name(pod.meta.key), pod.meta.created, loop_.now());
}

void UsagePoller::start_round() {
  if (round_.is_under_way() || telling_) return;
  round_ = {.namespaces = namespaces_with_pods(cluster_.pods), .awaits_nodes = true};
  std::erase_if(
      pods_, [&](const auto& entry) { return !std::ranges::binary_search(round_.namespaces, entry.first); });
  read_namespaces();
  source_.node_usage(lifetime_.guard([this](const Result<NodeUsages>& usages) {
    if (usages) nodes_ = Samples("", *usages);
    if (!usages) round_.trouble = usages.error().message;
    round_.awaits_nodes = false;
    on_answer();
  }));
}

void UsagePoller::read_namespaces() {
  round_.asking = true;
  while (!round_.namespaces.empty() && round_.awaited < kNamespacesAtOnce) {
    const std::string ns = std::move(round_.namespaces.back());
    round_.namespaces.pop_back();
    ++round_.awaited;
    source_.pod_usage({ns, {}}, lifetime_.guard([this, ns](const Result<ByPod<Usage>>& samples) {
      if (samples) pods_[ns] = Samples(ns, **samples);
      if (!samples) round_.trouble = samples.error().message;
      --round_.awaited;
      on_answer();
    }));
  }
  round_.asking = false;
}

// A source may answer at once, and the calls for thousands of namespaces must not nest.
void UsagePoller::on_answer() {
  if (round_.asking) return;
  read_namespaces();
  if (round_.is_under_way()) return;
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
