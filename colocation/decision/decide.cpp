#include "colocation/decision/decide.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <tuple>

#include "base/resources.h"
#include "base/text/wording.h"
#include "kube/objects/lending.h"
#include "kube/objects/requirements.h"

namespace headroom::colocation {
namespace {

std::pair<bool, int32_t> rank_of(const OfflinePod& offline_pod) {
  return {!offline_pod.borrows, offline_pod.pod->shape->priority};
}

// `offline_pods` is in the order of choice.
void keep_lowest_ranks(std::vector<OfflinePod>& offline_pods, Resource part, double excess) {
  auto end = offline_pods.begin();
  for (; end != offline_pods.end() && (excess > 0 || rank_of(*end) == rank_of(*std::prev(end))); ++end)
    excess -= end->freed[part];
  offline_pods.erase(end, offline_pods.end());
}

using FreedAmounts = std::multiset<double, std::greater<>>;

// More than there are, if all together are too little.
size_t fewest_to_cover(const FreedAmounts& freed_amounts, double excess) {
  size_t count = 0;
  for (auto freed = freed_amounts.begin(); excess > 0 && freed != freed_amounts.end(); ++freed, ++count)
    excess -= *freed;
  return excess > 0 ? count + 1 : count;
}

// Each is taken in turn, unless that would take more victims in all.
std::vector<OfflinePod> cover(std::vector<OfflinePod> offline_pods, Resource part, double excess) {
  keep_lowest_ranks(offline_pods, part, excess);
  FreedAmounts others;
  for (const OfflinePod& offline_pod : offline_pods) others.insert(offline_pod.freed[part]);
  const size_t fewest = fewest_to_cover(others, excess);
  if (fewest >= offline_pods.size()) return offline_pods;

  std::vector<OfflinePod> victims;
  for (const OfflinePod& offline_pod : offline_pods) {
    const double freed = offline_pod.freed[part];
    others.erase(others.find(freed));
    // With `freed` taken off first, the same sum may round otherwise.
    const size_t more = fewest_to_cover(others, excess - (freed * (1 + 1e-9)));
    if (more > others.size() || victims.size() + 1 + more > fewest) continue;
    victims.push_back(offline_pod);
    excess -= freed;
  }
  return victims;
}

// These are shares of a node's allocatable amounts.
constexpr double kWideningStep = 0.05;
constexpr double kMostWidening = 0.2;
constexpr double kNegligibleAmount = 0.002;
constexpr Resources kWorthAWrite{0.05, 0.025};

constexpr Duration kWideningHalfLife = 1h;
constexpr Resources kGrain{0.001, 1 << 20};
constexpr Resources kRoundingError{1e-6, 0.5};

std::string_view resource_name(Resource part) {
  return part == Resource::Cpu ? "CPU" : "memory";
}

// The resource of which the predicate holds, if any. Memory is named first, as the graver.
template <class Predicate>
std::optional<Resource> part_where(Predicate holds) {
  for (const Resource part : {Resource::Memory, Resource::Cpu}) {
    if (holds(part)) return part;
  }
  return std::nullopt;
}

std::string unfitness_of(const kube::Node& node) {
  if (node.meta.deleting) return "it is being deleted";
  if (node.cordoned) return "it is cordoned";
  if (node.traits->condition_taints.empty()) return "";
  const std::string& taint = node.traits->condition_taints.front().key;
  std::string trouble = taint.substr(taint.find('/') + 1);
  std::ranges::replace(trouble, '-', ' ');
  if (trouble.ends_with("pressure")) return "it is under " + trouble;
  return trouble.starts_with("network") ? "its network is unavailable" : "it is " + trouble;
}

class Decider {
 public:
  Decider(const Config& config, Duration cool_down, const kube::Node& node, const NodeUsage& node_usage,
          const EvictionBackoff& backoff, Time now)
      : config_(config), cool_down_(cool_down), node_(node), use_(node_usage), now_(now) {
    // The clock may have been set back.
    decision_.backoff = {backoff.widening, std::min(backoff.last_hot, now),
                         std::min(backoff.last_eviction, now)};
    decision_.view = {.borrowed = use_.borrowed,
                      .online = use_.online,
                      .offline = use_.offline,
                      .expected = use_.later,
                      .margin = config.safety_margin + widening()};
    // The margin is for what nothing foretold, which seldom comes on the forecast's bad day.
    const Resources margin = of_node(decision_.view.margin);
    for (const Resource part : kResources)
      decision_.view.expected[part] += std::hypot(margin[part], use_.uncertainty[part]) - margin[part];
  }

  Decision decide() && {
    const bool selected = config_.enabled && config_.nodes.matches(*node_.meta.labels);
    // Borrowers that remain after lending has ended are still kept from harming their node.
    const bool watched = use_.measured && (selected || use_.borrowed != Resources());
    const std::string unfitness = unfitness_of(node_);
    if (watched && (relieve(selected) || (selected && drain()))) return std::move(decision_);

    if (!selected) {
      conclude(State::Off,
               config_.enabled ? "it is not among the selected nodes" : "colocation is not enabled");
    } else if (!unfitness.empty()) {
      conclude(State::Unfit, unfitness);
    } else if (!use_.measured) {
      conclude(State::Unmeasured, "it has no fresh metrics");
    } else if (const Time until = decision_.backoff.last_eviction + cool_down_; now_ < until) {
      conclude(State::CoolingDown, "after an eviction it lends nothing until " + format_time(until));
    } else {
      lend();
    }
    return std::move(decision_);
  }

 private:
  Resources of_node(Resources shares) const { return product_of(shares, size_); }

  std::string share_text(Resources amount, Resource part) const {
    return percent(size_[part] > 0 ? amount[part] / size_[part] : 0);
  }

  Resources widening() const {
    const Duration calm = std::max(now_ - decision_.backoff.last_hot, Duration::zero());
    return decision_.backoff.widening * std::exp2(-to_seconds(calm) / to_seconds(kWideningHalfLife));
  }

  void conclude(State state, std::string why) {
    decision_.view.state = state;
    decision_.view.why = std::move(why);
  }

  std::optional<Resource> past_threshold(Resources total) const {
    return part_where([&](Resource part) { return total[part] > of_node(config_.eviction_threshold)[part]; });
  }

  // It frees more than the threshold needs, so that the next ripple does not cross it again.
  void evict_from(Resources total, bool only_borrowers) {
    const Resources threshold = of_node(config_.eviction_threshold);
    Resources excess = total - threshold + of_node(config_.safety_margin * 0.5);
    for (const Resource part : kResources) {
      if (total[part] <= threshold[part]) excess[part] = 0;
    }
    std::vector<OfflinePod> offline_pods = use_.offline_pods;
    std::erase_if(offline_pods,
                  [&](const OfflinePod& offline_pod) { return only_borrowers && !offline_pod.borrows; });
    decision_.victims = choose_victims(std::move(offline_pods), excess, size_ * kNegligibleAmount);
    if (!decision_.victims.empty()) decision_.backoff.last_eviction = now_;
  }

  bool relieve(bool selected) {
    const Resources total = use_.online + use_.offline;
    const std::optional<Resource> past = past_threshold(total);
    if (!past) return false;
    const Resource hot = *past;
    conclude(State::Hot,
             fmt::format("{} of its {} is in use, which is past the threshold of {}", share_text(total, hot),
                         resource_name(hot), percent(config_.eviction_threshold[hot])));
    evict_from(total - use_.leaving, !selected);
    EvictionBackoff& backoff = decision_.backoff;
    if (!decision_.victims.empty() && now_ >= backoff.last_hot + cool_down_) {
      backoff.widening = widening();
      backoff.widening[hot] = std::min(backoff.widening[hot] + kWideningStep, kMostWidening);
      backoff.last_hot = now_;
    }
    return true;
  }

  bool drain() {
    const Resources total = use_.soon + use_.offline - use_.leaving;
    const std::optional<Resource> past = past_threshold(total);
    if (!past) return false;
    const Resource short_of = *past;
    evict_from(total, true);
    if (decision_.victims.empty()) return false;
    conclude(State::Draining,
             fmt::format("online use of its {} is forecast to rise from {} to {}, and offline pods use {}",
                         resource_name(short_of), share_text(use_.online, short_of),
                         share_text(use_.soon, short_of), share_text(use_.offline, short_of)));
    return true;
  }

  // What is borrowed, and the requests that would fill the room that is left. It is less where there is none.
  Resources affordable() const {
    const Resources room =
        of_node(config_.eviction_threshold - decision_.view.margin) - decision_.view.expected - use_.settled;
    Resources amount;
    for (const Resource part : kResources) {
      const double exact = std::min(use_.borrowed[part] + (room[part] / use_.usage_ratio[part]), most_[part]);
      amount[part] = std::floor((exact + kRoundingError[part]) / kGrain[part]) * kGrain[part];
    }
    return amount;
  }

  // A kubelet that restarts fails running pods that do not fit what its node lists, but overlooks a resource
  // that is not listed at all. So a node lists at least what is borrowed, or nothing.
  std::optional<Resources> listing_for(Resources amount) const {
    const std::optional<Resources> listed = lent_by(node_);
    const Resources step = of_node(kWorthAWrite);
    const auto at_most = [](Resources a, Resources b, Resource part) {
      return a[part] <= b[part] + kRoundingError[part];
    };
    const auto outdated = [&](Resource part) {
      const bool reached_limit = amount[part] + kGrain[part] > most_[part] && !at_most(amount, *listed, part);
      return !at_most(use_.borrowed, *listed, part) || !at_most(*listed, most_, part) || reached_limit ||
             std::abs(amount[part] - (*listed)[part]) >= step[part];
    };
    if (listed && !part_where(outdated)) return listed;
    const auto too_little = [&](Resource part) {
      const bool worth_opening =
          amount[part] - use_.borrowed[part] >= step[part] || amount[part] + kGrain[part] > most_[part];
      return listed ? !at_most(use_.borrowed, amount, part)
                    : at_most(amount, use_.borrowed, part) || !worth_opening;
    };
    return !part_where(too_little) ? std::optional(amount) : std::nullopt;
  }

  void lend() {
    const Resources amount = affordable();
    const std::optional<Resources>& lent = decision_.view.lent = listing_for(amount);
    const Resources free = lent.value_or(amount) - use_.borrowed;
    const Resource scarcer =
        free.cpu * size_.memory <= free.memory * size_.cpu ? Resource::Cpu : Resource::Memory;
    const bool open = lent && free[scarcer] > kRoundingError[scarcer];
    const Resource limiting = open ? Resource::Cpu : scarcer;
    conclude(
        open ? State::Lending : State::Full,
        amount[limiting] + kGrain[limiting] > most_[limiting]
            ? fmt::format("it lends all the {} that the oversold ratio of {:g} allows",
                          resource_name(limiting), config_.oversold_ratio[limiting])
            : fmt::format(
                  "online use of its {} may reach {}, offline pods take {}, and it lends up to {} in all",
                  resource_name(limiting), share_text(decision_.view.expected, limiting),
                  share_text(use_.settled, limiting),
                  percent((config_.eviction_threshold - decision_.view.margin)[limiting])));
  }

  const Config& config_;
  Duration cool_down_;
  const kube::Node& node_;
  const NodeUsage& use_;
  Time now_;
  Resources size_ = kube::resources_of(*node_.allocatable);
  Resources most_ = of_node(config_.oversold_ratio - Resources{1, 1});
  Decision decision_;
};

}  // namespace

std::vector<OfflinePod> choose_victims(std::vector<OfflinePod> offline_pods, Resources excess,
                                       Resources negligible) {
  std::ranges::sort(offline_pods, [](const OfflinePod& a, const OfflinePod& b) {
    return std::forward_as_tuple(rank_of(a), a.work, a.pod->meta.key) <
           std::forward_as_tuple(rank_of(b), b.work, b.pod->meta.key);
  });
  std::vector<OfflinePod> victims;
  // Memory comes first, as its victims free CPU as well, and a lack of it kills.
  for (const Resource part : {Resource::Memory, Resource::Cpu}) {
    if (excess[part] <= 0) continue;
    std::vector<OfflinePod> useful = offline_pods;
    std::erase_if(useful, [&](const OfflinePod& offline_pod) {
      return offline_pod.freed[part] <= negligible[part] ||
             std::ranges::count(victims, offline_pod.pod, &OfflinePod::pod) > 0;
    });
    for (OfflinePod& victim : cover(std::move(useful), part, excess[part])) {
      excess -= victim.freed;
      victims.push_back(std::move(victim));
    }
  }
  return victims;
}

std::string_view name_of(State state) {
  static constexpr std::array<std::string_view, 9> kNames{
      "off", "unfit", "unmeasured", "lending", "full", "cooling_down", "draining", "hot", "paused"};
  return kNames.at(static_cast<size_t>(state));
}

std::optional<Resources> lent_by(const kube::Node& node) {
  if (!node.allocatable->contains(kube::kLentCpu) && !node.allocatable->contains(kube::kLentMemory))
    return std::nullopt;
  return kube::lent_resources_of(*node.allocatable);
}

Decision decide(const Config& config, Duration cool_down, const kube::Node& node, const NodeUsage& node_usage,
                const EvictionBackoff& backoff, Time now) {
  return Decider(config, cool_down, node, node_usage, backoff, now).decide();
}

}  // namespace headroom::colocation
