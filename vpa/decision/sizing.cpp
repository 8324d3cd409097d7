#include "vpa/decision/sizing.h"

#include <cmath>

#include "kube/objects/pod_limits.h"
#include "vpa/decision/amounts.h"

namespace headroom::vpa {
namespace {

using kube::Container;
using kube::ContainerPolicy;
using kube::PodShape;

// Down to a millicore or a byte, so that a ratio never grows past a LimitRange's.
double scaled(Resource resource, double amount, double times, double over) {
  const double exact = amount * times / over;
  return resource == Resource::Cpu ? round_down(resource, exact) : std::floor(exact + 1e-3);
}

bool limit_follows(const Container& container, Resource resource, const ContainerPolicy& policy) {
  return !policy.requests_only && amount_in(container.limits, resource) > 0 &&
         amount_in(container.requests, resource) > 0;
}

void set_request(Container& container, Resource resource, const ContainerPolicy& policy, double request) {
  const double present = amount_in(container.requests, resource);
  request = amount_in({{std::string(name_of(resource)), to_quantity(resource, request)}}, resource);
  if (request == present) return;
  if (limit_follows(container, resource, policy)) {
    const double limit = scaled(resource, amount_in(container.limits, resource), request, present);
    set_amount(container.limits, resource, std::max(limit, request));
  }
  set_amount(container.requests, resource, request);
}

// A LimitRange comes after the policy, since a pod that breaks one is refused.
double allowed_request(const Container& container, Resource resource, double target,
                       const ContainerPolicy& policy, const Rules& rules) {
  const double limit = amount_in(container.limits, resource);
  const bool follows = limit_follows(container, resource, policy);
  const auto cap = [&](double most) { target = most > 0 ? std::min(target, most) : target; };
  target = std::max(target, amount_in(policy.min, resource));
  cap(amount_in(policy.max, resource));
  for (const auto& range : rules.limit_ranges) {
    target = std::max(target, amount_in(range->container.min, resource));
    const auto ratio = kube::amount_of(range->container.max_ratio, name_of(resource));
    if (ratio && !follows) target = std::max(target, round_up(resource, limit / ratio->approximate()));
  }
  for (const auto& range : rules.limit_ranges) {
    const double most = amount_in(range->container.max, resource);
    cap(follows ? scaled(resource, most, amount_in(container.requests, resource), limit) : most);
  }
  if (!follows) cap(limit);
  return target;
}

// One request on its way to where it should be.
struct Move {
  size_t container = 0;
  Resource resource = Resource::Cpu;
  const ContainerPolicy* policy = nullptr;
  double from = 0;
  double to = 0;
};

std::vector<Move> moves_for(const PodShape& pod, const kube::VerticalSpec& spec,
                            const kube::Recommendation& recommendation, const Rules& rules) {
  std::vector<Move> moves;
  const std::vector<const Container*> containers = kube::lasting_containers(pod);
  for (size_t i = 0; i < containers.size(); ++i) {
    const auto advised = recommendation.find(containers[i]->name);
    if (advised == recommendation.end()) continue;
    const ContainerPolicy& policy = spec.policy_for(containers[i]->name);
    for (const Resource resource : kResources) {
      const double target = amount_in(advised->second.target, resource);
      if (target <= 0 || !policy.resources.contains(name_of(resource))) continue;
      const Move move{i, resource, &policy, amount_in(containers[i]->requests, resource),
                      allowed_request(*containers[i], resource, target, policy, rules)};
      if (move.to != move.from) moves.push_back(move);
    }
  }
  return moves;
}

PodShape moved(PodShape pod, const std::vector<Move>& moves, double part) {
  const std::vector<Container*> containers = kube::lasting_containers(pod);
  for (const Move& move : moves) {
    const double way = round_down(move.resource, std::abs(move.to - move.from) * part);
    set_request(*containers[move.container], move.resource, *move.policy,
                part == 1 ? move.to : move.from + std::copysign(way, move.to - move.from));
  }
  return pod;
}

// Where a rule on the whole pod is in the way, those that shrink go first, and then those that grow share
// what room there is.
PodShape step_towards(PodShape pod, const std::vector<Move>& moves, Rules rules) {
  const kube::Requirements present = kube::total_requirements(pod);
  for (const auto side : {&kube::Requirements::requests, &kube::Requirements::limits}) {
    for (auto& [resource, most] : rules.quota.*side)
      most = std::max(most, kube::amount_of(present.*side, resource).value_or(most));
  }
  if (PodShape whole_way = moved(pod, moves, 1); !objection_to(whole_way, rules)) return whole_way;
  for (const bool growing : {false, true}) {
    for (const Resource resource : kResources) {
      std::vector<Move> together = moves;
      std::erase_if(together,
                    [&](const Move& m) { return m.resource != resource || (m.to > m.from) != growing; });
      const auto allowed = [&](double part) { return !objection_to(moved(pod, together, part), rules); };
      if (!together.empty()) pod = moved(pod, together, largest_part(allowed));
    }
  }
  return pod;
}

}  // namespace

std::optional<std::string> objection_to(const PodShape& pod, const Rules& rules) {
  const kube::Requirements total = kube::total_requirements(pod);
  for (const auto& range : rules.limit_ranges) {
    if (auto objection = kube::objection_of(*range, kube::lasting_containers(pod), total)) return objection;
  }
  return kube::over_quota(total, rules.quota);
}

// Rounding shifts a limit's ratio a little, and that can shift a cap, so it steps until it is at rest. A pod
// that never comes to rest is left as it was, which is as stable.
PodShape size_pod(const PodShape& pod, const kube::VerticalSpec& spec,
                  const kube::Recommendation& recommendation, const Rules& rules) {
  constexpr int kMostSteps = 16;
  if (!pod.pod_requests.empty()) return pod;
  PodShape sized = pod;
  for (int step = 0; step < kMostSteps; ++step) {
    const std::vector<Move> moves = moves_for(sized, spec, recommendation, rules);
    if (moves.empty()) return sized;
    PodShape next = step_towards(sized, moves, rules);
    if (next == sized) return sized;
    sized = std::move(next);
  }
  return pod;
}

std::string describe_change(const PodShape& from, const PodShape& to) {
  const auto before = kube::lasting_containers(from);
  const auto after = kube::lasting_containers(to);
  std::vector<std::string> containers;
  for (size_t i = 0; i < before.size(); ++i) {
    std::vector<std::string> changes;
    for (const Resource resource : kResources) {
      const double was = amount_in(before[i]->requests, resource);
      const double is = amount_in(after[i]->requests, resource);
      if (was == is) continue;
      changes.push_back(fmt::format("{} {} to {}", name_of(resource),
                                    was > 0 ? amount_text(resource, was) : "none",
                                    amount_text(resource, is)));
    }
    if (!changes.empty()) containers.push_back(before[i]->name + ": " + join(changes, ", "));
  }
  return join(containers, "; ");
}

}  // namespace headroom::vpa
