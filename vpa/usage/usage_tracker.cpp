#include "vpa/usage/usage_tracker.h"

#include <algorithm>

#include "base/time/clock_jumps.h"
#include "vpa/decision/amounts.h"

namespace headroom::vpa {
namespace {

const metrics::Usage* usage_of(const kube::Pod& pod, const Readings& readings) {
  if (!readings.usage) return nullptr;
  const auto found = readings.usage->find(pod.meta.key.name);
  return found == readings.usage->end() ? nullptr : &found->second;
}

std::optional<double> used(const metrics::ContainerUsage& container, Resource resource) {
  return resource == Resource::Cpu ? container.cores() : container.bytes();
}

// As it runs, which is not the spec's while a resize is under way.
Resources running_limits(const kube::Pod& pod, const kube::Container& container) {
  const auto granted = pod.allocation->by_container.find(container.name);
  const kube::ResourceList& limits =
      granted == pod.allocation->by_container.end() ? container.limits : granted->second.limits;
  return {amount_in(limits, Resource::Cpu), amount_in(limits, Resource::Memory)};
}

// `node_size` is looked up by the first of a pod's containers that needs it.
UsageSample empty_sample(const kube::Pod& pod, const kube::Container& container,
                         const kube::Store<kube::Node>& nodes, std::optional<Resources>& node_size) {
  const Resources limits = running_limits(pod, container);
  UsageSample sample{.cpu_limit = limits.cpu, .ceiling = limits, .has_memory_limit = limits.memory > 0};
  for (const Resource resource : kResources) {
    if (limits[resource] > 0) continue;
    if (!node_size) {
      const auto node = nodes.find({"", pod.node_name});
      node_size = node ? Resources{amount_in(*node->allocatable, Resource::Cpu),
                                   amount_in(*node->allocatable, Resource::Memory)}
                       : Resources();
    }
    sample.ceiling[resource] = (*node_size)[resource];
  }
  return sample;
}

bool raises_memory_limit(const kube::Pod& before, const kube::Pod& after) {
  return std::ranges::any_of(kube::lasting_containers(*after.shape), [&](const kube::Container* container) {
    return before.allocation->by_container.contains(container->name) &&
           running_limits(after, *container).memory > running_limits(before, *container).memory;
  });
}

// If our clock was behind when a sample came, its repeat looks like the next one. That must not confirm an
// impossible amount.
void forget_excess_before(Time time, ReplicaState& replica) {
  for (const Resource resource : kResources) {
    if (replica.newest[resource] < time) replica.above_ceiling[resource] = 0;
  }
}

size_t uid_hash(const kube::Pod& pod) {
  return std::hash<std::string_view>()(pod.meta.uid);
}

// A pod whose spec has changed may have been resized before this process watched it.
bool has_first_limits(const kube::Pod& pod) {
  return pod.meta.generation <= 1;
}

uint32_t bit_of(size_t container) {
  return 1U << std::min<size_t>(container, 31);
}

}  // namespace

UsageTracker::PodState& UsageTracker::follow(const kube::Pod& pod) {
  const size_t uid = uid_hash(pod);
  const auto place = std::ranges::lower_bound(pods_, uid, {}, &PodState::uid);
  if (place != pods_.end() && place->uid == uid) return *place;
  return *pods_.insert(place, {.uid = uid, .limit_in_force = has_first_limits(pod)});
}

const UsageTracker::PodState* UsageTracker::find(const kube::Pod& pod) const {
  const size_t uid = uid_hash(pod);
  const auto found = std::ranges::lower_bound(pods_, uid, {}, &PodState::uid);
  return found == pods_.end() || found->uid != uid ? nullptr : &*found;
}

void UsageTracker::observe(Time now, const std::vector<kube::PodPtr>& pods, const Readings& readings,
                           const std::vector<HpaTarget>& hpa_targets) {
  follow_clock(now);
  cores_ = 0;
  observe_pods(now, pods, readings);
  for (auto& [series, demand] : demand_) demand.forget_present();
  for (const HpaTarget& hpa_target : hpa_targets) observe_demand(now, pods, readings, hpa_target);
  forget_unused(now, pods, hpa_targets);
}

// Once the clock is set back, new samples would be taken for repeats.
void UsageTracker::follow_clock(Time now) {
  if (now >= std::exchange(observed_, now) - kClockTolerance) return;
  for (PodState& followed : pods_) followed.containers = 0;
  peaks_.clear();
}

// Age alone is not enough, since the clock may be ahead.
void UsageTracker::forget_unused(Time now, const std::vector<kube::PodPtr>& pods,
                                 const std::vector<HpaTarget>& hpa_targets) {
  std::erase_if(usage_, [&](const auto& entry) {
    const auto has_it = [&](const kube::PodPtr& pod) {
      return kube::has_lasting_container(*pod->shape, entry.first);
    };
    return now - entry.second.newest() > kLongestHistory && std::ranges::none_of(pods, has_it);
  });
  std::erase_if(peaks_, [&](const auto& entry) { return !usage_.contains(entry.first); });
  std::erase_if(demand_, [&](const auto& entry) {
    const HourlyDemand& demand = entry.second;
    return demand.size() == 0 || (now - demand.newest() > kLongestHistory &&
                                  std::ranges::count(hpa_targets, entry.first, &HpaTarget::series) == 0);
  });
}

// It makes both lists anew, which drops the pods that are gone and leaves no spare capacity.
void UsageTracker::observe_pods(Time now, const std::vector<kube::PodPtr>& pods, const Readings& readings) {
  std::vector<PodState> next;
  next.reserve(pods.size());
  ReplicaStates next_replicas;
  std::vector<ReplicaState> replicas;
  for (const kube::PodPtr& pod : pods) {
    const PodState* known = find(*pod);
    PodState& followed = next.emplace_back(
        known != nullptr ? *known
                         : PodState{.uid = uid_hash(*pod), .limit_in_force = has_first_limits(*pod)});
    replicas.clear();
    for (uint32_t i = 0; i < followed.containers; ++i) replicas.push_back(replicas_[followed.first + i]);
    observe_pod(now, *pod, readings, followed, replicas);
    if (next.size() == 1) next_replicas.reserve(pods.size() * replicas.size());
    followed.first = static_cast<uint32_t>(next_replicas.size());
    followed.containers = static_cast<uint32_t>(replicas.size());
    for (const ReplicaState& replica : replicas) next_replicas.push_back(replica);
  }
  std::ranges::sort(next, {}, &PodState::uid);
  pods_ = std::move(next);
  replicas_ = std::move(next_replicas);
}

void UsageTracker::observe_pod(Time now, const kube::Pod& pod, const Readings& readings, PodState& followed,
                               std::vector<ReplicaState>& replicas) {
  const std::vector<const kube::Container*> containers = kube::lasting_containers(*pod.shape);
  replicas.resize(containers.size());
  followed.at_cpu_limit = 0;
  followed.measured = false;
  if (pod.phase != kube::PodPhase::Running) return;
  const metrics::Usage* usage = usage_of(pod, readings);
  followed.measured = usage != nullptr;
  const bool is_repeat = usage != nullptr && std::exchange(followed.sampled, usage->time) == usage->time;
  const bool starting = pod.started && now - *pod.started <= kStartUp;
  std::optional<Resources> node_size;
  for (size_t i = 0; i < containers.size(); ++i) {
    const std::string& name = containers[i]->name;
    UsageSample sample = empty_sample(pod, *containers[i], nodes_, node_size);
    sample.starting = starting;
    if (usage != nullptr) {
      const auto measured = std::ranges::find(usage->containers, name, &metrics::ContainerUsage::name);
      sample.time = std::min(usage->time, now);
      if (is_repeat) forget_excess_before(sample.time, replicas[i]);
      if (measured != usage->containers.end())
        std::tie(sample.cpu, sample.memory) = std::pair(measured->cores(), measured->bytes());
    }
    for (const UsageOverride& usage_override : readings.usage_overrides) {
      if (usage_override.metric.container != name) continue;
      const auto figure =
          usage_override.metric.resource == Resource::Cpu ? &UsageSample::cpu : &UsageSample::memory;
      (sample.*figure).reset();
      UsageSample other{.time = now,
                        .starting = starting,
                        .ceiling = sample.ceiling,
                        .has_memory_limit = sample.has_memory_limit};
      other.*figure = usage_override.of(pod.meta.key.name);
      add(name, other, replicas[i]);
    }
    if (!add(name, sample, replicas[i])) {
      followed.measured = false;
      continue;
    }
    cores_ += sample.cpu.value_or(0);
    if (sample.is_at_cpu_limit()) followed.at_cpu_limit |= bit_of(i);
  }
}

// False, if the sample is an impossible one.
bool UsageTracker::add(const std::string& container, const UsageSample& sample, ReplicaState& replica) {
  constexpr Resources kNotableRise{1.1, 1.02};
  if (!sample.cpu && !sample.memory) return true;
  const auto [usage, is_new] = usage_.try_emplace(container);
  usage->second.follow_clock(observed_);
  const PerResource<bool> possible = usage->second.add(sample, replica);
  urgent_change_ |= is_new;
  const PerResource<std::optional<double>> amounts{sample.cpu, sample.memory};
  const Time day = std::chrono::floor<std::chrono::days>(sample.time);
  for (const Resource resource : kResources) {
    DailyPeak& peak = peaks_[container][resource];
    if (!possible[resource] ||
        (day <= peak.day && *amounts[resource] <= peak.amount * kNotableRise[resource]))
      continue;
    peak = {std::max(day, peak.day), *amounts[resource]};
    (resource == Resource::Cpu ? cpu_peaked_ : urgent_change_) = true;
  }
  return possible.cpu == sample.cpu.has_value() && possible.memory == sample.memory.has_value();
}

bool UsageTracker::is_measured(const kube::Pod& pod) const {
  const PodState* followed = find(pod);
  return followed != nullptr && followed->measured;
}

bool UsageTracker::is_at_cpu_limit(const kube::Pod& pod, const std::string& container) const {
  const std::vector<const kube::Container*> containers = kube::lasting_containers(*pod.shape);
  const auto index = std::ranges::find(containers, container, &kube::Container::name) - containers.begin();
  const PodState* followed = find(pod);
  return followed != nullptr && (followed->at_cpu_limit & bit_of(index)) != 0;
}

bool UsageTracker::was_killed_again(const kube::Pod& pod) const {
  const PodState* followed = find(pod);
  return followed != nullptr && followed->killed_again;
}

// Of ready pods only, as the HPA has it.
void UsageTracker::observe_demand(Time now, const std::vector<kube::PodPtr>& pods, const Readings& readings,
                                  const HpaTarget& hpa_target) {
  double total = 0;
  int32_t ready = 0;
  int32_t measured = 0;
  for (const kube::PodPtr& pod : pods) {
    if (!pod->serving()) continue;
    ++ready;
    const metrics::Usage* usage = usage_of(*pod, readings);
    if (!is_measured(*pod)) continue;
    ++measured;
    for (const metrics::ContainerUsage& container : usage->containers)
      total += hpa_target.covers(container.name) ? used(container, hpa_target.resource).value_or(0) : 0;
  }
  // A pod that is too new to be measured was too new to have taken load off the others.
  if (measured > 0 && 2 * measured >= ready)
    demand_[hpa_target.series()].add(now, total / measured, measured);
}

// Kubelets up to 1.34 raise a pod's cgroup only for a container that is running, yet report every resize as
// done.
void UsageTracker::on_pod(const kube::Pod& before, const kube::Pod& after) {
  if (before.shape == after.shape && before.allocation == after.allocation) return;
  PodState& followed = follow(before);
  if (!raises_memory_limit(before, after)) return;
  followed.limit_in_force = !before.trouble().container_down && !after.trouble().container_down &&
                            before.trouble().oom_kills == after.trouble().oom_kills;
  followed.killed_again = false;
}

// A kill says that more is needed only if the pod surely had more than at the kill before. With no limit, it
// may have been for another pod's use.
void UsageTracker::add_oom_kill(const kube::Pod& pod, const kube::OomKill& kill) {
  constexpr Duration kRelated = 7 * 24h;
  for (const kube::Container* container : kube::lasting_containers(*pod.shape)) {
    if (container->name != kill.container) continue;
    UsageStats& usage = usage_[kill.container];
    PodState& followed = follow(pod);
    const double limit = running_limits(pod, *container).memory;
    double size = limit > 0 ? limit : amount_in(container->requests, Resource::Memory);
    const std::vector<Kill>& earlier = usage.oom_kills();
    const bool in_doubt = limit == 0 || !followed.limit_in_force;
    if (in_doubt && !earlier.empty() && kill.time - earlier.back().time < kRelated &&
        earlier.back().bytes < size) {
      size = earlier.back().bytes;
      // A kill that was not seen to happen may have come before the resize.
      if (std::ranges::count(pod.trouble().oom_kills, kill) == 0) followed.killed_again = limit > 0;
    }
    usage.add_oom_kill(kill.time, size);
    urgent_change_ = true;
  }
}

bool UsageTracker::knows_of(const kube::OomKill& kill) const {
  const auto usage = usage_.find(kill.container);
  return usage != usage_.end() && std::ranges::any_of(usage->second.oom_kills(), [&](const Kill& known) {
           return known.time >= kill.time;
         });
}

void UsageTracker::add_past(const std::string& container, const UsageStats& past) {
  if (past.empty()) return;
  usage_[container].fill_from(past);
  urgent_change_ = true;
}

void UsageTracker::add_past(const HpaTarget& hpa_target, const PastUsage& past) {
  demand_[hpa_target.series()].fill_from(past_demand(hpa_target, past));
}

std::vector<HpaTarget> UsageTracker::with_demand(std::vector<HpaTarget> hpa_targets) {
  for (HpaTarget& hpa_target : hpa_targets) hpa_target.demand = &demand_[hpa_target.series()];
  return hpa_targets;
}

void UsageTracker::save_into(kube::UsageHistory& history) const {
  for (const auto& [container, usage] : usage_) history.containers[container] = usage.save();
  for (const auto& [series, demand] : demand_) history.demand[series] = demand.hours_to_save();
}

std::vector<std::string> UsageTracker::restore(const kube::UsageHistory& history, Time now) {
  std::vector<std::string> damage;
  if (!history.damage.empty()) damage.push_back(history.damage);
  for (const auto& [container, bytes] : history.containers) {
    if (Result<UsageStats> usage = UsageStats::restore(bytes)) {
      UsageStats& known = usage_[container];
      known.follow_clock(now);
      usage->follow_clock(now);
      // The longer one comes first, as it keeps its figures where the two know the same hours.
      const auto start = [](const UsageStats& each) {
        return each.empty() ? Time::max() : each.span(Resource::Memory).first;
      };
      if (start(*usage) <= start(known)) std::swap(known, *usage);
      known.fill_from(*usage);
      urgent_change_ = true;
    } else {
      damage.push_back(fmt::format("{}: {}", container, usage.error().message));
    }
  }
  for (const auto& [series, hours] : history.demand) demand_[series].fill_from(HourlyDemand(hours));
  return damage;
}

}  // namespace headroom::vpa
