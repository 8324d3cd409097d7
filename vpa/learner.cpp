#include "vpa/learner.h"

#include <algorithm>

#include "vpa/decision/amounts.h"

namespace headroom::vpa {
namespace {

const metrics::PodUsage* usage_of(const kube::Pod& pod, const Readings& readings) {
  if (!readings.usage) return nullptr;
  const auto found = readings.usage->find(pod.meta.key.name);
  return found == readings.usage->end() ? nullptr : &found->second;
}

// In full, since a millicore is much to an idle container.
std::optional<double> used(const metrics::ContainerUsage& container, Resource resource) {
  const auto amount = kube::amount_of(container.usage, name_of(resource));
  return amount ? std::optional(amount->approximate()) : std::nullopt;
}

// As it runs, which is not the spec's while a resize is under way.
double running_limit(const kube::Pod& pod, const kube::Container& container, Resource resource) {
  const auto granted = pod.allocation->by_container.find(container.name);
  return amount_in(granted == pod.allocation->by_container.end() ? container.limits : granted->second.limits,
                   resource);
}

}  // namespace

void Learner::observe(Time now, const std::vector<kube::PodPtr>& pods, const Readings& readings,
                      const std::vector<Coupling>& couplings) {
  for (const kube::PodPtr& pod : pods) observe_pod(now, *pod, readings);
  std::erase_if(pods_, [&](const auto& entry) { return entry.second.seen != now; });
  std::erase_if(usage_, [&](const auto& entry) { return now - entry.second.newest() > kLongestHistory; });
  std::erase_if(peaks_, [&](const auto& entry) { return !usage_.contains(entry.first); });

  for (auto& [series, demand] : demand_) demand.lose_sight();
  for (const Coupling& coupling : couplings) observe_demand(now, pods, readings, coupling);
  std::erase_if(demand_, [&](const auto& entry) {
    return entry.second.hours().empty() || now - entry.second.hours().back().start > kLongestHistory;
  });
}

void Learner::observe_pod(Time now, const kube::Pod& pod, const Readings& readings) {
  const std::vector<const kube::Container*> containers = kube::lasting_containers(*pod.shape);
  Followed& followed = pods_[std::hash<std::string>()(pod.meta.uid)];
  followed.seen = now;
  followed.containers.resize(containers.size());
  if (pod.phase != kube::PodPhase::Running) return;
  const metrics::PodUsage* usage = usage_of(pod, readings);
  for (size_t i = 0; i < containers.size(); ++i) {
    const std::string& name = containers[i]->name;
    Sample sample{.cpu_limit = running_limit(pod, *containers[i], Resource::Cpu)};
    if (usage != nullptr) {
      const auto measured = std::ranges::find(usage->containers, name, &metrics::ContainerUsage::name);
      if (measured != usage->containers.end())
        sample = {std::min(usage->time, now), used(*measured, Resource::Cpu),
                  used(*measured, Resource::Memory), sample.cpu_limit};
    }
    for (const StandIn& stand_in : readings.stand_ins) {
      if (stand_in.metric.container != name) continue;
      const auto figure = stand_in.metric.resource == Resource::Cpu ? &Sample::cpu : &Sample::memory;
      (sample.*figure).reset();
      Sample other{now};
      other.*figure = stand_in.of(pod.meta.key.name);
      add(name, other, followed.containers[i]);
    }
    add(name, sample, followed.containers[i]);
  }
}

void Learner::add(const std::string& container, const Sample& sample, Replica& replica) {
  constexpr double kNotableRise = 1.02;
  if (!sample.cpu && !sample.memory) return;
  const auto [usage, is_new] = usage_.try_emplace(container);
  usage->second.add(sample, replica);
  news_ |= is_new;
  if (!sample.memory) return;
  DailyPeak& peak = peaks_[container];
  const Time day = std::chrono::floor<std::chrono::days>(sample.time);
  if (day <= peak.day && *sample.memory <= peak.bytes * kNotableRise) return;
  peak = {std::max(day, peak.day), *sample.memory};
  news_ = true;
}

// Of ready pods only, as the HPA has it.
void Learner::observe_demand(Time now, const std::vector<kube::PodPtr>& pods, const Readings& readings,
                             const Coupling& coupling) {
  double total = 0;
  int32_t ready = 0;
  int32_t measured = 0;
  for (const kube::PodPtr& pod : pods) {
    if (!pod->serving()) continue;
    ++ready;
    const metrics::PodUsage* usage = usage_of(*pod, readings);
    if (usage == nullptr) continue;
    ++measured;
    for (const metrics::ContainerUsage& container : usage->containers)
      total += coupling.covers(container.name) ? used(container, coupling.resource).value_or(0) : 0;
  }
  // A pod that is too new to be measured was too new to have taken load off the others.
  if (measured > 0 && 2 * measured >= ready) demand_[coupling.series()].add(now, total / measured, measured);
}

void Learner::add_oom_kill(const kube::Pod& pod, const kube::OomKill& kill) {
  for (const kube::Container* container : kube::lasting_containers(*pod.shape)) {
    if (container->name != kill.container) continue;
    const double limit = running_limit(pod, *container, Resource::Memory);
    usage_[kill.container].add_oom_kill(kill.time,
                                        limit > 0 ? limit : amount_in(container->requests, Resource::Memory));
    news_ = true;
  }
}

bool Learner::knows_of(const kube::OomKill& kill) const {
  const auto usage = usage_.find(kill.container);
  return usage != usage_.end() && std::ranges::any_of(usage->second.oom_kills(), [&](const Kill& known) {
           return known.time >= kill.time;
         });
}

void Learner::add_past(const std::string& container, const Usage& past) {
  if (past.empty()) return;
  usage_[container].fill_from(past);
  news_ = true;
}

void Learner::add_past(const Coupling& coupling, const PastUsage& past) {
  std::map<Time, Total> totals;
  for (const auto& [container, its] : past) {
    if (!coupling.covers(container)) continue;
    for (const Total& part : its.totals[coupling.resource]) {
      Total& total = totals[part.time];
      total = {part.time, total.amount + part.amount, std::max({total.replicas, part.replicas, 1})};
    }
  }
  Demand earlier;
  for (const auto& [time, total] : totals) earlier.add(time, total.amount / total.replicas, total.replicas);
  demand_[coupling.series()].fill_from(earlier);
}

std::vector<Coupling> Learner::with_demand(std::vector<Coupling> couplings) {
  for (Coupling& coupling : couplings) coupling.demand = &demand_[coupling.series()];
  return couplings;
}

void Learner::save_into(kube::UsageHistory& history) const {
  for (const auto& [container, usage] : usage_) history.containers[container] = usage.save();
  for (const auto& [series, demand] : demand_) history.demand[series] = demand.hours();
}

std::vector<std::string> Learner::restore(const kube::UsageHistory& history) {
  std::vector<std::string> damage;
  if (!history.damage.empty()) damage.push_back(history.damage);
  for (const auto& [container, bytes] : history.containers) {
    if (Result<Usage> usage = Usage::restore(bytes)) {
      usage_[container] = std::move(*usage);
    } else {
      damage.push_back(fmt::format("{}: {}", container, usage.error().message));
    }
  }
  for (const auto& [series, hours] : history.demand) demand_[series] = Demand(hours);
  return damage;
}

}  // namespace headroom::vpa
