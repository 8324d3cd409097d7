#include "colocation/lending/node_usage_tracker.h"

#include <algorithm>
#include <cmath>

#include "base/async/pacing.h"
#include "base/resources.h"
#include "kube/objects/lending.h"
#include "kube/objects/requirements.h"

namespace headroom::colocation {
namespace {

constexpr Duration kLongestStart = 30min;
constexpr Duration kLendingHorizon = 30min;
constexpr double kMostUsageRatio = 4;
constexpr Duration kUsageRatioKeptFor = 30min;
constexpr Duration kFirstRest = 10min;
constexpr Duration kLongestRest = 4h;

bool is_on_node(const kube::PodPtr& pod) {
  return pod && !pod->node_name.empty() && !pod->finished();
}

// No pod uses far more than its node has. If one did, the node's own sample would show it.
bool outgrows(Resources usage, Resources node_size) {
  constexpr double kFarMore = 1.25;
  return std::ranges::any_of(
      kResources, [&](Resource resource) { return usage[resource] > kFarMore * node_size[resource]; });
}

// Whether it has been measured while ready, or never will be.
bool has_settled(const kube::Pod& pod, const metrics::PolledUsage* sample, Time now) {
  if (pod.ready != kube::Readiness::True) return now - pod.started.value_or(now) >= kLongestStart;
  return pod.ready_changed <=
         (sample == nullptr ? now - metrics::UsagePoller::kFreshFor : sample->time - sample->window);
}

// Only a pod that runs has a sample, so the cache is behind if it shows one with no node.
bool misses_an_offline_pod(const World& world) {
  return std::ranges::any_of(world.planner.unbound_pods(), [&](const auto& entry) {
    const kube::Pod& pod = *entry.second;
    return kube::is_offline(pod) && world.poller.of(pod) != nullptr;
  });
}

Resources usage_of_online(const auto& pod_states) {
  Resources usage;
  for (const auto& pod_state : pod_states) {
    if (!pod_state.workload->offline) usage += pod_state.usage;
  }
  return usage;
}

// A pod's rise ends at its limit.
Resources within_limit(Resources rise, Resources usage, Resources limit) {
  for (const auto part : kResources) {
    if (limit[part] > 0) rise[part] = std::clamp(limit[part] - usage[part], 0.0, rise[part]);
  }
  return rise;
}

// The rises of the pods on one node. Those of one workload come together, but two workloads seldom have their
// bad day at once, so their surprises add up as independent errors do.
class Rises {
 public:
  void add(const WorkloadUsage* workload, const WorkloadUsage::Rise& rise) {
    likely_ += rise.likely;
    if (rise.possible == rise.likely) return;  // As for bare pods, of which a node can have any number.
    auto known = std::ranges::find(surprises_, workload, &Surprise::first);
    if (known == surprises_.end()) known = surprises_.insert(known, {workload, {}});
    known->second += rise.possible - rise.likely;
  }

  Resources likely() const { return likely_; }

  Resources surprise() const {
    Resources squares;
    for (const auto& [workload, surprise] : surprises_) squares += product_of(surprise, surprise);
    return {std::sqrt(squares.cpu), std::sqrt(squares.memory)};
  }

 private:
  using Surprise = std::pair<const WorkloadUsage*, Resources>;

  Resources likely_;
  std::vector<Surprise> surprises_;
};

// Lending cannot keep a pod with native requests away, nor one that asks for less than any node can give it.
bool would_only_move(const OfflinePod& offline_pod, const PodSize& size,
                     NodeUsageTracker::SpareCpu spare_cpu) {
  return !offline_pod.borrows ||
         (size.borrowed.cpu <= spare_cpu.listed && offline_pod.freed.cpu > spare_cpu.idle);
}

}  // namespace

NodeUsageTracker::NodeUsageTracker(const World& world, Options options, WorkloadUsages& workloads,
                                   const Evictor& evictor)
    : world_(world), options_(options), workloads_(workloads), evictor_(evictor) {
  // A pod that has changed since the start is known already, and is then put in its own place.
  reading_ = walk_over(world.cluster.pods.all(),
                       [this](const auto& /*key*/, const kube::PodPtr& pod) { on_pod(pod, pod); });
  // More than these are left to the first pass.
  constexpr size_t kMostPodsAtOnce = 2000;
  while (world.cluster.pods.all().size() <= kMostPodsAtOnce && read_more_pods()) continue;
  world.cluster.pods.observe_changes(
      [this](const auto& before, const auto& after) { on_pod(before, after); });
}

bool NodeUsageTracker::read_more_pods() {
  if (reading_ && !reading_()) reading_ = nullptr;
  return reading_ != nullptr;
}

void NodeUsageTracker::on_pod(const kube::PodPtr& before, const kube::PodPtr& after) {
  PodState known;
  if (is_on_node(before)) {
    NodeState& node_state = node_states_[before->node_name];
    const auto pod_state = std::ranges::find(node_state.pod_states, before.get(), &PodState::pod);
    if (pod_state != node_state.pod_states.end()) {
      known = *pod_state;
      --pod_state->workload->pods;
      node_state.pod_states.erase(pod_state);
    }
    if (known.measured && !is_on_node(after))
      node_state.departures.emplace_back(world_.loop.now(), known.usage);
  }
  if (!is_on_node(after)) return;
  WorkloadUsage& workload = workloads_.of(*after);
  ++workload.pods;
  node_states_[after->node_name].pod_states.push_back(
      {after.get(), &workload, workload.size_of(*after), known.usage, known.measured, known.settled});
}

void NodeUsageTracker::measure(Pass& pass, const std::vector<std::string>& nodes) {
  pass.repeat([this] { return read_more_pods(); });
  pass.once([this] { start_round(); });
  pass.for_each(nodes, [this](const std::string& name) { measure_one(name); });
  pass.once([this] {
    measure_usage_ratio();
    unclaimed_may_be_offline_ |= misses_an_offline_pod(world_);
  });
  pass.for_each(nodes, [this](const std::string& name) { note_peak(name); });
}

void NodeUsageTracker::start_round() {
  used_by_borrowers_ = borrowed_ = Resources();
  unclaimed_may_be_offline_ = misses_an_offline_pod(world_);
  workloads_.start_round(world_.loop.now());
  std::erase_if(node_states_, [&](const auto& entry) {
    return entry.second.pod_states.empty() && !world_.cluster.nodes.find({"", entry.first});
  });
  for (auto& [name, node_state] : node_states_) {
    node_state.predicted_pods.clear();
    node_state.sampled.reset();
    std::erase_if(node_state.departures, [&](const auto& gone) {
      return world_.loop.now() - gone.first > 2 * metrics::UsagePoller::kFreshFor;
    });
  }
}

void NodeUsageTracker::measure_one(const std::string& name) {
  const auto node = world_.cluster.nodes.find({"", name});
  if (!node) return;
  NodeState& node_state = node_states_[name];
  const Resources of_pods = measure_pods(node_state, kube::resources_of(*node->allocatable));
  if (const metrics::PolledUsage* sample = world_.poller.of(*node))
    measure_node(node_state, *sample, of_pods);
  for (const PodState& pod_state : node_state.pod_states) {
    if (pod_state.size->borrowed == Resources() || !pod_state.measured || !pod_state.settled) continue;
    used_by_borrowers_ += pod_state.usage;
    borrowed_ += pod_state.size->borrowed;
  }
}

void NodeUsageTracker::note_peak(const std::string& name) {
  const auto found = node_states_.find(name);
  if (found == node_states_.end() || !found->second.sampled) return;
  NodeState& node_state = found->second;
  // Who asks for a short cool-down wants no peak held against a node for longer.
  const Duration half_life = std::clamp<Duration>(options_.cool_down, 1s, RecentPeak::kPeakHalfLife);
  // What missed offline pods use is unclaimed, and their starts would look like a climb of online usage.
  const Resources online =
      unclaimed_may_be_offline_ ? usage_of_online(node_state.pod_states) : online_usage(node_state);
  node_state.online_peak.observe(*node_state.sampled, online, half_life);
}

Resources NodeUsageTracker::measure_pods(NodeState& node_state, Resources node_size) const {
  const Time now = world_.loop.now();
  Resources total;
  for (PodState& pod_state : node_state.pod_states) {
    const metrics::PolledUsage* sample = world_.poller.of(*pod_state.pod);
    if (sample != nullptr && outgrows(sample->total(), node_size)) sample = nullptr;
    pod_state.measured = sample != nullptr;
    pod_state.usage = sample == nullptr ? Resources() : sample->total();
    pod_state.settled = has_settled(*pod_state.pod, sample, now);
    if (!pod_state.measured) continue;
    WorkloadUsage& workload = *pod_state.workload;
    total += pod_state.usage;
    workload.used += pod_state.usage;
    if (!pod_state.pod->serving() || !pod_state.settled) continue;
    workload.used_by_settled += pod_state.usage;
    ++workload.settled;
  }
  return total;
}

// A sample from before a pod left still includes it. Taking that for online usage would evict the next pod
// too.
void NodeUsageTracker::measure_node(NodeState& node_state, const metrics::PolledUsage& sample,
                                    Resources of_pods) const {
  std::erase_if(node_state.departures,
                [&](const auto& gone) { return gone.first < sample.time - sample.window; });
  const Resources beyond_pods = larger_of(sample.total() - of_pods, {});
  Resources without_departed = beyond_pods;
  for (const auto& [time, usage] : node_state.departures) without_departed -= usage;
  node_state.unclaimed = larger_of(without_departed, smaller_of(node_state.unclaimed, beyond_pods));
  node_state.sampled = sample.time;
}

void NodeUsageTracker::measure_usage_ratio() {
  const Time now = world_.loop.now();
  if (borrowed_ != Resources()) usage_ratio_measured_ = now;
  if (now - usage_ratio_measured_ > kUsageRatioKeptFor) usage_ratio_ = {1, 1};
  for (const auto part : kResources) {
    if (borrowed_[part] > 0)
      usage_ratio_[part] = std::clamp(used_by_borrowers_[part] / borrowed_[part], 1.0, kMostUsageRatio);
  }
}

void NodeUsageTracker::expect(const placement::NewReplicas& replicas) {
  WorkloadUsage& workload = workloads_.of(*replicas.example);
  for (const std::string& node : placement::plan_replicas(world_.planner, replicas).nodes) {
    ++workload.coming;
    node_states_[node].predicted_pods.push_back({replicas.example, &workload});
  }
}

// Until a pod has shown its own usage, it is taken to be like its siblings. The first of its kind may use
// what it requests, or if it is offline, its limit.
Resources NodeUsageTracker::settled_usage(const PodState& pod_state) const {
  const PodSize& size = *pod_state.size;
  const Resources usage = pod_state.usage;
  if (pod_state.measured && pod_state.settled) return usage;
  const Resources asked = size.requested + size.borrowed;
  const Resources unknown =
      pod_state.workload->offline ? larger_of(asked, smaller_of(size.limit, asked * kMostUsageRatio)) : asked;
  return larger_of(usage, pod_state.workload->typical().value_or(unknown));
}

// Offline pods that have no sample yet explain what the node uses beyond its pods, up to their settled usage.
// This is the share of that which they get.
Resources NodeUsageTracker::guessed_share(const NodeState& node_state) const {
  Resources guessed;
  for (const PodState& pod_state : node_state.pod_states) {
    if (pod_state.workload->offline && !pod_state.measured && pod_state.pod->phase == kube::PodPhase::Running)
      guessed += settled_usage(pod_state);
  }
  Resources share;
  for (const auto part : kResources)
    share[part] = guessed[part] > 0 ? std::min(node_state.unclaimed[part] / guessed[part], 1.0) : 0;
  return share;
}

Resources NodeUsageTracker::online_usage(const NodeState& node_state) const {
  const Resources share = guessed_share(node_state);
  Resources online = node_state.unclaimed;
  for (const PodState& pod_state : node_state.pod_states) {
    if (!pod_state.workload->offline) {
      online += pod_state.usage;
    } else if (!pod_state.measured && pod_state.pod->phase == kube::PodPhase::Running) {
      online -= product_of(settled_usage(pod_state), share);
    }
  }
  return larger_of(online, {});
}

void NodeUsageTracker::add_offline(const NodeState& node_state, SpareCpu spare_cpu,
                                   NodeUsage& node_usage) const {
  const Time now = world_.loop.now();
  const Resources share = guessed_share(node_state);
  for (const PodState& pod_state : node_state.pod_states) {
    if (!pod_state.workload->offline) continue;
    const kube::Pod& pod = *pod_state.pod;
    const PodSize& size = *pod_state.size;
    const Resources settled = settled_usage(pod_state);
    const bool guessed = !pod_state.measured && pod.phase == kube::PodPhase::Running;
    const Resources usage = guessed ? product_of(settled, share) : pod_state.usage;
    node_usage.offline += usage;
    if (world_.cluster.disruption_tracker.is_leaving(pod, world_.loop.uptime())) {
      node_usage.leaving += usage;
      continue;
    }
    // A lull does not free what a borrower was promised.
    node_usage.settled += larger_of(settled, size.borrowed);
    if (evictor_.was_refused(pod)) continue;

    const double seconds = std::max(to_seconds(now - pod.started.value_or(now)), 0.0);
    OfflinePod offline_pod{world_.cluster.pods.all().at(pod.meta.key), usage,
                           seconds * std::max(usage.cpu, size.borrowed.cpu), size.borrowed != Resources()};
    if (now < pod_state.workload->unmoved_until && would_only_move(offline_pod, size, spare_cpu))
      offline_pod.freed.cpu = 0;
    // What a pod requests natively is its own.
    for (const auto part : kResources) {
      if (usage[part] <= size.requested[part]) offline_pod.freed[part] = 0;
    }
    node_usage.offline_pods.push_back(std::move(offline_pod));
  }
}

void NodeUsageTracker::add_forecast(const NodeState& node_state, NodeUsage& node_usage) const {
  const Time now = world_.loop.now();
  Duration grace{};
  for (const OfflinePod& offline_pod : node_usage.offline_pods)
    grace = std::max(grace, offline_pod.pod->shape->grace);
  // The next chance to evict is a period away, and what the sample shows has happened already.
  const Duration lead =
      grace + world_.poller.period() + std::max(now - *node_state.sampled, Duration::zero());
  const Duration later = std::max(lead, kLendingHorizon);
  Resources likely;
  Resources starting;  // Beyond what they use now.
  Rises rises;
  for (const PodState& pod_state : node_state.pod_states) {
    if (pod_state.workload->offline || pod_state.pod->meta.deleting) continue;
    const Resources usage = pod_state.usage;
    const Resources to_come = pod_state.settled ? Resources() : settled_usage(pod_state) - usage;
    starting += to_come;
    // A request is only a guess, which is no reason to evict.
    if (pod_state.workload->typical()) likely += to_come;
    const auto capped = [&](Resources rise) { return within_limit(rise, usage, pod_state.size->limit); };
    likely += capped(pod_state.workload->rise_of_a_pod(lead).likely);
    const WorkloadUsage::Rise rise = pod_state.workload->rise_of_a_pod(later);
    rises.add(pod_state.workload, {capped(rise.likely), capped(rise.possible)});
  }
  for (const auto& [example, workload] : node_state.predicted_pods) {
    const Resources usage = workload->typical().value_or(workload->size_of(*example)->requested);
    likely += usage + workload->rise_of_a_pod(lead).likely;
    const WorkloadUsage::Rise rise = workload->rise_of_a_pod(later);
    rises.add(workload, {usage + rise.likely, usage + rise.possible});
  }
  node_usage.soon = node_usage.online;
  node_usage.later = larger_of(node_state.online_peak.recent_peak(), node_usage.online) + starting;
  if (!options_.forecasts) return;
  node_usage.soon += larger_of(likely, node_state.online_peak.climb(lead));
  node_usage.later = larger_of(node_usage.later + rises.likely(), node_usage.soon);
  node_usage.uncertainty = rises.surprise();
}

NodeUsage NodeUsageTracker::node_usage_of(const kube::Node& node, SpareCpu spare_cpu) const {
  const auto found = node_states_.find(node.meta.key.name);
  if (found == node_states_.end()) return {};
  const NodeState& node_state = found->second;
  NodeUsage node_usage{.measured = node_state.sampled.has_value(), .usage_ratio = usage_ratio_};
  for (const PodState& pod_state : node_state.pod_states) node_usage.borrowed += pod_state.size->borrowed;
  if (!node_usage.measured) return node_usage;
  node_usage.online = online_usage(node_state);
  add_offline(node_state, spare_cpu, node_usage);
  add_forecast(node_state, node_usage);
  return node_usage;
}

void NodeUsageTracker::note_eviction(const OfflinePod& victim, SpareCpu spare_cpu) {
  const Time now = world_.loop.now();
  WorkloadUsage& workload = workloads_.of(*victim.pod);
  if (now < workload.unmoved_until || !would_only_move(victim, *workload.size_of(*victim.pod), spare_cpu))
    return;
  if (now > workload.unmoved_until + kLongestRest) workload.moves = 0;
  workload.unmoved_until = now + doubling_delay(++workload.moves, kFirstRest, kLongestRest);
}

}  // namespace headroom::colocation
