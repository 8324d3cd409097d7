#include "vpa/decision/need.h"

#include <algorithm>

#include "vpa/decision/amounts.h"

namespace headroom::vpa {
namespace {

constexpr double kLeastChange = 0.05;
constexpr double kLeastChangeWithinBounds = 0.1;
constexpr Duration kSettledAge = 12h;

struct Change {
  const kube::Container* container = nullptr;
  Resource resource = Resource::Cpu;
  double from = 0;
  double to = 0;

  double size() const { return from > 0 ? std::abs(to - from) / from : 1; }

  bool starts_outside(const kube::ResourceList& least, const kube::ResourceList& most) const {
    const double ceiling = amount_in(most, resource);
    return from < amount_in(least, resource) || (ceiling > 0 && from > ceiling);
  }
};

std::vector<Change> changes_between(const kube::PodShape& present, const kube::PodShape& sized) {
  const auto before = kube::lasting_containers(present);
  const auto after = kube::lasting_containers(sized);
  std::vector<Change> changes;
  for (size_t i = 0; i < before.size(); ++i) {
    for (const Resource resource : kResources) {
      const Change change{before[i], resource, amount_in(before[i]->requests, resource),
                          amount_in(after[i]->requests, resource)};
      if (change.from != change.to) changes.push_back(change);
    }
  }
  return changes;
}

bool is_worthwhile(const Change& change, const kube::VerticalAutoscaler& vpa, bool settled) {
  const kube::ContainerPolicy& policy = vpa.spec.policy_for(change.container->name);
  const auto advised = vpa.status.recommendation.find(change.container->name);
  if (advised == vpa.status.recommendation.end()) return false;
  if (change.from == 0 || change.starts_outside(policy.min, policy.max)) return true;
  if (change.starts_outside(advised->second.lower_bound, advised->second.upper_bound))
    return change.size() >= kLeastChange;
  return settled && !has_short_history(vpa, change.container->name) &&
         change.size() >= kLeastChangeWithinBounds;
}

}  // namespace

std::optional<Need> need_of(const kube::Pod& pod, const kube::PodShape& present, const kube::PodShape& sized,
                            const kube::VerticalAutoscaler& vpa, Time now) {
  const bool settled = pod.started && now - *pod.started >= kSettledAge;
  Need need;
  bool worthwhile = false;
  for (const Change& change : changes_between(present, sized)) {
    const bool grows = change.to > change.from;
    need.out_of_memory |= grows && change.resource == Resource::Memory && was_killed_lately(pod, now);
    need.grows |= grows;
    need.change += change.size();
    worthwhile |= is_worthwhile(change, vpa, settled);
  }
  return worthwhile || need.out_of_memory ? std::optional(need) : std::nullopt;
}

bool has_short_history(const kube::VerticalAutoscaler& vpa, const std::string& container) {
  const auto why = vpa.rationale.find(container);
  return why != vpa.rationale.end() && !why->second.caution.empty();
}

bool meets_eviction_requirements(const kube::PodShape& present, const kube::PodShape& sized,
                                 const kube::VerticalSpec& spec) {
  const std::vector<Change> changes = changes_between(present, sized);
  return std::ranges::all_of(spec.eviction_requirements, [&](const kube::EvictionRequirement& required) {
    return std::ranges::any_of(changes, [&](const Change& change) {
      return std::ranges::count(required.resources, name_of(change.resource)) > 0 &&
             (change.to > change.from) == required.upwards;
    });
  });
}

bool restarts_a_container(const kube::PodShape& present, const kube::PodShape& sized) {
  return std::ranges::any_of(changes_between(present, sized), [](const Change& change) {
    return change.container->restarts_to_resize.contains(std::string(name_of(change.resource)));
  });
}

// Limits are not compared, since a runtime may round them. One that is not applied leaves a condition.
bool is_resizing(const kube::Pod& pod) {
  return pod.allocation->resize != kube::Resize::None ||
         !changes_between(kube::running_shape(pod), *pod.shape).empty();
}

bool was_killed_lately(const kube::Pod& pod, Time now) {
  return std::ranges::any_of(pod.trouble().oom_kills, [&](const auto& kill) { return now - kill.time < 1h; });
}

}  // namespace headroom::vpa
