#include "vpa/decision/sizing.h"

#include <algorithm>
#include <cmath>

#include "base/text/text.h"
#include "kube/objects/policy/resource_quota.h"
#include "vpa/decision/amounts.h"
#include "vpa/decision/container_size.h"
#include "vpa/recommender/hour.h"

namespace headroom::vpa {
namespace {

using kube::Container;
using kube::PodShape;

// One resource of one container, on its way to where it should be.
struct Move {
  // The order in which moves share what a rule on the whole pod leaves.
  enum class Kind : uint8_t { Shrinks, RaisesLimit, Grows };

  Kind kind = Kind::Shrinks;
  size_t container = 0;
  Resource resource = Resource::Cpu;
  Size to;
};

std::vector<Move> moves_for(const PodShape& pod, const Guidance& guidance, const Floors& floors,
                            const AdmissionRules& rules) {
  std::vector<Move> moves;
  const std::vector<const Container*> containers = kube::lasting_containers(pod);
  for (size_t i = 0; i < containers.size(); ++i) {
    for (const Resource resource : kResources) {
      const Size from = size_of(*containers[i], resource);
      const Size to = wanted_size(pod, *containers[i], resource, guidance, floors, rules);
      if (to.request < from.request)
        moves.push_back({Move::Kind::Shrinks, i, resource, {to.request, std::min(to.limit, from.limit)}});
      // Where only requests are short of room, a limit can still get above the peak.
      const double least = amount_for(guidance.safeguards.usage.least_limits, containers[i]->name, resource);
      if (std::min(least, to.limit) > from.limit && !keeps_limit_equal(pod, *containers[i], resource)) {
        moves.push_back({Move::Kind::RaisesLimit,
                         i,
                         resource,
                         {std::min(to.request, from.request), std::min(least, to.limit)}});
      }
      if (to != from) moves.push_back({Move::Kind::Grows, i, resource, to});
    }
  }
  return moves;
}

double part_way(Resource resource, double from, double to, double part) {
  return from + std::copysign(round_down(resource, std::abs(to - from) * part), to - from);
}

PodShape moved(PodShape pod, const std::vector<Move>& moves, double part) {
  const std::vector<Container*> containers = kube::lasting_containers(pod);
  for (const auto& [kind, container, resource, to] : moves) {
    const Size from = size_of(*containers[container], resource);
    Size size = to;
    if (part < 1) {
      // The limit goes as far as the rounded request does, or it would creep on while the request stands
      // still.
      size.request = part_way(resource, from.request, to.request, part);
      const double made =
          from.request == to.request ? part : (size.request - from.request) / (to.request - from.request);
      if (to.limit > 0) size.limit = std::max(size.request, part_way(resource, from.limit, to.limit, made));
    }
    set_size(*containers[container], resource, size);
  }
  return pod;
}

PodShape step_towards(PodShape pod, const std::vector<Move>& moves, AdmissionRules rules) {
  const kube::Requirements present = kube::total_requirements(pod);
  for (const auto side : {&kube::Requirements::requests, &kube::Requirements::limits}) {
    for (auto& [resource, most] : rules.quota.*side)
      most = std::max(most, kube::amount_of(present.*side, resource).value_or(most));
  }
  if (PodShape whole_way = moved(pod, moves, 1); !objection_to(whole_way, rules)) return whole_way;
  for (const Move::Kind kind : {Move::Kind::Shrinks, Move::Kind::RaisesLimit, Move::Kind::Grows}) {
    for (const Resource resource : kResources) {
      std::vector<Move> together = moves;
      std::erase_if(together,
                    [&](const Move& move) { return move.resource != resource || move.kind != kind; });
      const auto allowed = [&](double part) { return !objection_to(moved(pod, together, part), rules); };
      if (!together.empty()) pod = moved(pod, together, largest_part(allowed));
    }
  }
  return pod;
}

}  // namespace

std::optional<std::string> objection_to(const PodShape& pod, const AdmissionRules& rules) {
  const kube::Requirements total = kube::total_requirements(pod);
  for (const auto& range : rules.limit_ranges) {
    if (auto objection = kube::objection_of(*range, kube::lasting_containers(pod), total)) return objection;
  }
  return kube::over_quota(total, rules.quota);
}

kube::ContainerPolicy policy_of(const kube::VerticalSpec& spec, const Container& container) {
  kube::ContainerPolicy policy = spec.policy_for(container.name);
  if (container.sidecar && !spec.policies.contains(container.name)) policy.min = policy.max = {};
  return policy;
}

// Equal memory is a choice not to overcommit, in any class of pod.
bool keeps_limit_equal(const PodShape& pod, const Container& container, Resource resource) {
  const Size size = size_of(container, resource);
  return size.limit > 0 && size.request == size.limit &&
         (resource == Resource::Memory || kube::qos_class(pod) == kube::QosClass::Guaranteed);
}

Floors floors_at_target(const Safeguards& safeguards) {
  Floors floors;
  for (const std::string& container : safeguards.usage.trusted) floors.requests[container] = kLeastAmount;
  return floors;
}

Floors floors_of_canary(const Safeguards& safeguards) {
  Floors floors{safeguards.floors};
  if (!safeguards.cut) return floors;
  for (const auto& [container, to] : safeguards.cut->to) {
    for (const Resource resource : kResources) {
      if (to[resource] > 0) floors.requests[container][resource] = to[resource];
    }
  }
  return floors;
}

// Rounding shifts a limit's ratio a little, and that can shift a cap, so it steps until it is at rest. A pod
// that never comes to rest is left as it was, which is as stable.
PodShape size_pod(const PodShape& pod, const Guidance& guidance, const Floors& floors,
                  const AdmissionRules& rules) {
  constexpr int kMostSteps = 16;
  if (!pod.pod_requests.empty()) return pod;
  PodShape sized = pod;
  for (int step = 0; step < kMostSteps; ++step) {
    const std::vector<Move> moves = moves_for(sized, guidance, floors, rules);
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
    for (const auto& [part, word] : {std::pair(&Size::request, ""), std::pair(&Size::limit, " limit")}) {
      for (const Resource resource : kResources) {
        const double was = size_of(*before[i], resource).*part;
        const double is = size_of(*after[i], resource).*part;
        if (was == is) continue;
        changes.push_back(fmt::format("{}{} {} to {}", name_of(resource), word,
                                      was > 0 ? amount_text(resource, was) : "none",
                                      amount_text(resource, is)));
      }
    }
    if (!changes.empty()) containers.push_back(before[i]->name + ": " + join(changes, ", "));
  }
  return join(containers, "; ");
}

}  // namespace headroom::vpa
