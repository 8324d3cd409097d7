#include "vpa/decision/sizing.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/text/text.h"
#include "kube/objects/policy.h"
#include "vpa/decision/amounts.h"
#include "vpa/recommender/hour.h"

namespace headroom::vpa {
namespace {

using kube::Container;
using kube::PodShape;

// A limit that a peak has held up is far above its request, and must not grow in that ratio.
constexpr double kWidestGrowingRatio = 8;

// Down to a millicore or a byte, so that a ratio never grows past a LimitRange's.
double scaled(Resource resource, double amount, double times, double over) {
  const double exact = amount * times / over;
  return resource == Resource::Cpu ? round_down(resource, exact) : std::floor(exact + 1e-3);
}

double capped(double amount, double most) {
  return most > 0 ? std::min(amount, most) : amount;
}

// Equal memory is a choice not to overcommit, in any class of pod.
bool keeps_equal(Size size, Resource resource, bool is_guaranteed) {
  return size.limit > 0 && size.request == size.limit && (resource == Resource::Memory || is_guaranteed);
}

// What a container should have, before any rule on the whole pod.
class Sizer {
 public:
  Sizer(const kube::Container& container, Resource resource, const Guidance& guidance, const Floors& floors,
        const AdmissionRules& rules)
      : container_(container), resource_(resource), guidance_(guidance), floors_(floors), rules_(rules) {}

  Size size(bool is_guaranteed) const {
    if (!policy_.resources.contains(name_of(resource_))) return present_;
    if (present_.limit == 0) return within_limit_ranges({request(0), 0});
    if (policy_.requests_only) {
      if (is_guaranteed) return present_;
      return within_limit_ranges({std::min(request(0), present_.limit), present_.limit});
    }
    if (keeps_equal(present_, resource_, is_guaranteed)) {
      const double both = std::max(request(std::max(least_limit_, heap_floor())), kept_limit());
      return within_limit_ranges({both, both});
    }
    const double wanted = request(0);
    return within_limit_ranges({wanted, limit_for(wanted)});
  }

 private:
  double of(const Amounts& amounts) const { return amount_for(amounts, container_.name, resource_); }

  // A target that a present size holds up raises no pod, and one that a node or a quota holds down lowers
  // none.
  double guarded_target() const {
    const double target = target_in(guidance_.recommendation, container_.name, resource_);
    // With no request of its own, it may have been given the present one by a default.
    const double need = present_.request > 0 ? of(guidance_.safeguards.usage.needs) : 0;
    const double floor = of(floors_.requests);
    if (target <= 0) return present_.request;
    const double lowest = floor > 0 ? std::max({target, need, floor}) : present_.request;
    const double raised =
        floors_.is_new && need <= target ? std::max(capped(target, need), floor) : capped(target, need);
    return std::max(raised, std::min(present_.request, lowest));
  }

  // A LimitRange comes after the policy, since a pod that breaks one is refused.
  double request(double least) const {
    double amount = std::max({guarded_target(), least, of(guidance_.safeguards.undone.restored)});
    if (resource_ == Resource::Cpu && guidance_.spec.whole_cores.contains(container_.name) &&
        amount != present_.request)
      amount = std::ceil(amount);
    if (!guidance_.recommendation.contains(container_.name) && amount == present_.request) return amount;
    amount = capped(std::max(amount, amount_in(policy_.min, resource_)), amount_in(policy_.max, resource_));
    if (const double ceiling = of(floors_.ceilings); ceiling > 0)
      amount = std::min(amount, std::max(ceiling, std::min(least, heap_floor())));
    for (const auto& range : rules_.limit_ranges)
      amount = std::max(amount, amount_in(range->container.min, resource_));
    return amount;
  }

  double heap_floor() const { return resource_ == Resource::Memory ? limit_kept_for_heap(container_) : 0; }

  double kept_limit() const { return std::min(present_.limit, of(floors_.limits)); }

  double limit_by_ratio(double request) const {
    // A heap would follow the limit both ways, and its use with it.
    const bool sets_heap = resource_ == Resource::Memory && container_.heap.follows_limit;
    if (sets_heap || present_.request == 0) return present_.limit;
    const double limit = scaled(resource_, present_.limit, request, present_.request);
    if (request > present_.request && request <= of(guidance_.safeguards.undone.restored)) return limit;
    if (request > present_.request)
      return std::min(limit, std::max(present_.limit, kWidestGrowingRatio * request));
    return guidance_.safeguards.usage.trusted.contains(container_.name) ? limit : present_.limit;
  }

  // A peak raises a limit past maxAllowed no further than its ratio does.
  double limit_for(double request) const {
    const double by_ratio = limit_by_ratio(request);
    const double most = amount_in(policy_.max, resource_);
    const double least = capped(least_limit_, most > 0 ? std::max({most, by_ratio, present_.limit}) : 0);
    return std::max({by_ratio, least, heap_floor(), kept_limit(), request});
  }

  // A maximum stops growth, and shrinks nothing.
  Size within_limit_ranges(Size size) const {
    for (const auto& range : rules_.limit_ranges) {
      const double most = amount_in(range->container.max, resource_);
      if (most == 0) continue;
      size = {std::min(size.request, std::max(most, present_.request)),
              std::min(size.limit, std::max(most, present_.limit))};
    }
    for (const auto& range : rules_.limit_ranges) {
      const auto ratio = kube::amount_of(range->container.max_ratio, name_of(resource_));
      if (ratio && ratio->approximate() >= 1 && size != present_ &&
          size.limit > size.request * ratio->approximate())
        size.request = std::min(size.limit, round_up(resource_, size.limit / ratio->approximate()));
    }
    return size;
  }

  const kube::Container& container_;
  Resource resource_;
  const Guidance& guidance_;
  const Floors& floors_;
  const AdmissionRules& rules_;
  kube::ContainerPolicy policy_ = policy_of(guidance_.spec, container_);
  Size present_ = size_of(container_, resource_);
  double least_limit_ = of(guidance_.safeguards.usage.least_limits);
};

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
  const bool is_guaranteed = kube::qos_class(pod) == kube::QosClass::Guaranteed;
  const std::vector<const Container*> containers = kube::lasting_containers(pod);
  for (size_t i = 0; i < containers.size(); ++i) {
    for (const Resource resource : kResources) {
      const Size from = size_of(*containers[i], resource);
      const Size to = Sizer(*containers[i], resource, guidance, floors, rules).size(is_guaranteed);
      if (to.request < from.request)
        moves.push_back({Move::Kind::Shrinks, i, resource, {to.request, std::min(to.limit, from.limit)}});
      // Where only requests are short of room, a limit can still get above the peak.
      const double least = amount_for(guidance.safeguards.usage.least_limits, containers[i]->name, resource);
      if (std::min(least, to.limit) > from.limit && !keeps_equal(from, resource, is_guaranteed)) {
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

// The largest part, from 0 to 1, for which `holds` is true. It must be true of all smaller parts too.
double largest_part(const std::function<bool(double)>& holds) {
  constexpr int kHalvings = 24;
  if (holds(1.0)) return 1;
  double low = 0;
  double high = 1;
  for (int i = 0; i < kHalvings; ++i) {
    const double middle = (low + high) / 2;
    (holds(middle) ? low : high) = middle;
  }
  return low;
}

PodShape step_towards(PodShape pod, const std::vector<Move>& moves, AdmissionRules rules) {
  rules.quota = quota_for_growth(std::move(rules.quota), pod);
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

Size size_of(const kube::Container& container, Resource resource) {
  return {amount_in(container.requests, resource), amount_in(container.limits, resource)};
}

void set_size(kube::Container& container, Resource resource, Size size) {
  const Size present = size_of(container, resource);
  if (size.request != present.request) set_amount(container.requests, resource, size.request);
  if (size.limit != present.limit) set_amount(container.limits, resource, size.limit);
}

// Threads, code and buffers lie outside the heap.
double limit_kept_for_heap(const kube::Container& container) {
  const auto heap = static_cast<double>(container.heap.fixed_bytes);
  if (heap == 0) return 0;
  const double needed = round_up(Resource::Memory, std::max(1.25 * heap, heap + (256 * kMebibyte)));
  return std::min(amount_in(container.limits, Resource::Memory), needed);
}

std::optional<std::string> objection_to(const PodShape& pod, const AdmissionRules& rules) {
  if (rules.limit_ranges.empty() && rules.quota == kube::Requirements()) return std::nullopt;
  const kube::Requirements total = kube::total_requirements(pod);
  for (const auto& range : rules.limit_ranges) {
    if (auto objection = kube::objection_of(*range, kube::lasting_containers(pod), total)) return objection;
  }
  return kube::over_quota(total, rules.quota);
}

kube::Requirements quota_for_growth(kube::Requirements quota, const PodShape& pod) {
  if (quota == kube::Requirements()) return quota;
  const kube::Requirements present = kube::total_requirements(pod);
  for (const auto side : {&kube::Requirements::requests, &kube::Requirements::limits}) {
    for (auto& [resource, most] : quota.*side)
      most = std::max(most, kube::amount_of(present.*side, resource).value_or(most));
  }
  return quota;
}

kube::ContainerPolicy policy_of(const kube::VerticalSpec& spec, const Container& container) {
  kube::ContainerPolicy policy = spec.policy_for(container.name);
  if (container.sidecar && !spec.policies.contains(container.name)) policy.min = policy.max = {};
  return policy;
}

bool keeps_limit_equal(const PodShape& pod, const Container& container, Resource resource) {
  const Size size = size_of(container, resource);
  // The class takes a look at every container, so it is asked for last.
  return keeps_equal(size, resource, false) ||
         (keeps_equal(size, resource, true) && kube::qos_class(pod) == kube::QosClass::Guaranteed);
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
