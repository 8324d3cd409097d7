#include "vpa/decision/need.h"

#include <algorithm>
#include <cmath>

#include "vpa/decision/amounts.h"
#include "vpa/decision/sizing.h"

namespace headroom::vpa {
namespace {

constexpr double kLeastChange = 0.05;
constexpr double kLeastChangeWithinBounds = 0.1;
constexpr double kLeastRiseOfLimit = 1.15;  // Half of its margin over the peak is gone by then.
constexpr Duration kSettledAge = 12h;

bool starts_outside(const Change& change, const auto& least, const auto& most) {
  const double ceiling = amount_in(most, change.resource);
  return change.from.request < amount_in(least, change.resource) ||
         (ceiling > 0 && change.from.request > ceiling);
}

bool makes_safe(const Change& change, const Safeguards& safeguards) {
  const auto& [from, to] = std::tie(change.from, change.to);
  if (to.request > from.request && from.request < change.of(safeguards.undone.restored)) return true;
  if (to.limit <= from.limit * 1.01) return false;
  return from.limit < change.of(safeguards.usage.peaks) ||
         from.limit * kLeastRiseOfLimit < std::min(to.limit, change.of(safeguards.usage.least_limits));
}

bool is_worthwhile(const Change& change, const Guidance& guidance, bool settled) {
  if (makes_safe(change, guidance.safeguards)) return true;
  const kube::ContainerPolicy policy = policy_of(guidance.spec, *change.container);
  const auto advised = guidance.recommendation.find(change.container->name);
  if (advised == guidance.recommendation.end() || !change.moves_request()) return false;
  if (change.from.request == 0 || starts_outside(change, policy.min, policy.max)) return true;
  if (starts_outside(change, advised->second.lower_bound, advised->second.upper_bound))
    return change.size() >= kLeastChange;
  return settled && guidance.safeguards.usage.trusted.contains(change.container->name) &&
         change.size() >= kLeastChangeWithinBounds;
}

}  // namespace

std::vector<Change> changes_between(const kube::PodShape& present, const kube::PodShape& sized) {
  const auto before = kube::lasting_containers(present);
  const auto after = kube::lasting_containers(sized);
  std::vector<Change> changes;
  for (size_t i = 0; i < before.size(); ++i) {
    for (const Resource resource : kResources) {
      const Change change{before[i], resource, size_of(*before[i], resource), size_of(*after[i], resource)};
      if (change.from != change.to) changes.push_back(change);
    }
  }
  return changes;
}

std::optional<Need> need_of(const kube::Pod& pod, const kube::PodShape& present, const kube::PodShape& sized,
                            const Guidance& guidance, Time now) {
  Need need;
  bool worthwhile = false;
  for (const Change& change : changes_between(present, sized)) {
    const bool grows = change.grows() || change.to.limit > change.from.limit;
    need.out_of_memory |= grows && change.resource == Resource::Memory && was_killed_lately(pod, now);
    need.grows |= grows;
    need.change += change.size();
    worthwhile |= is_worthwhile(change, guidance, is_settled(pod, now));
  }
  return worthwhile || need.out_of_memory ? std::optional(need) : std::nullopt;
}

bool is_settled(const kube::Pod& pod, Time now) {
  return pod.started && now - *pod.started >= kSettledAge;
}

bool meets_eviction_requirements(const kube::PodShape& present, const kube::PodShape& sized,
                                 const kube::VerticalSpec& spec) {
  const std::vector<Change> changes = changes_between(present, sized);
  return std::ranges::all_of(spec.eviction_requirements, [&](const kube::EvictionRequirement& required) {
    return std::ranges::any_of(changes, [&](const Change& change) {
      return std::ranges::count(required.resources, name_of(change.resource)) > 0 &&
             change.grows() == required.upwards;
    });
  });
}

bool requests_below(const kube::PodShape& pod, const Amounts& amounts) {
  return std::ranges::any_of(kube::lasting_containers(pod), [&](const kube::Container* container) {
    return std::ranges::any_of(kResources, [&](Resource resource) {
      return amount_in(container->requests, resource) < amount_for(amounts, container->name, resource);
    });
  });
}

bool restarts_a_container(const kube::PodShape& present, const kube::PodShape& sized) {
  return std::ranges::any_of(changes_between(present, sized), [](const Change& change) {
    return change.container->restarts_to_resize.contains(std::string(name_of(change.resource)));
  });
}

// A runtime may round a limit, so only a large difference in one counts.
bool is_resizing(const kube::Pod& pod) {
  const auto is_pending = [](const Change& change) {
    return change.moves_request() ||
           std::abs(change.to.limit - change.from.limit) > std::max(0.01, kLeastChange * change.to.limit);
  };
  if (pod.allocation->resize != kube::Resize::None) return true;
  const kube::PodShape running = kube::running_shape(pod);
  return std::ranges::any_of(changes_between(running, *pod.shape), is_pending);
}

bool was_killed_lately(const kube::Pod& pod, Time now) {
  return std::ranges::any_of(pod.trouble().oom_kills, [&](const auto& kill) { return now - kill.time < 1h; });
}

Amounts largest_among(const std::vector<kube::PodPtr>& pods, const kube::PodShape& newest,
                      kube::ResourceList kube::Container::* side) {
  std::set<const kube::PodShape*> shapes{&newest};
  for (const kube::PodPtr& pod : pods) shapes.insert(&*pod->shape);
  Amounts largest;
  for (const kube::PodShape* shape : shapes) {
    for (const kube::Container* container : kube::lasting_containers(*shape)) {
      const kube::ResourceList& list = container->*side;
      raise_to(largest,
               {{container->name, {amount_in(list, Resource::Cpu), amount_in(list, Resource::Memory)}}});
    }
  }
  return largest;
}

}  // namespace headroom::vpa
