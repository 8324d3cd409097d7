// Rules that go by what is really used. Without live usage they have nothing to say.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text/wording.h"
#include "kube/objects/lending.h"
#include "scheduler/placement/plugins/common.h"
#include "scheduler/placement/snapshot/loads.h"

namespace headroom::placement {
namespace {

// A load as shares of a node's allocatable amounts.
class Shares {
 public:
  explicit Shares(const NodeTable& nodes) : cpu_(nodes.column("cpu")), memory_(nodes.column("memory")) {}

  Resources operator()(Resources load, NodeId node) const {
    return {load.cpu * 1000 / allocatable(cpu_, node), load.memory / allocatable(memory_, node)};
  }

 private:
  static double allocatable(const Column* column, NodeId node) {
    return static_cast<double>(std::max<int64_t>(column == nullptr ? 0 : column->allocatable[node], 1));
  }

  const Column* cpu_;
  const Column* memory_;
};

// No pod is preempted for load: taking capacity back is colocation's job.
class LoadFilter final : public FilterOf<LoadFilter> {
 public:
  LoadFilter(const Candidate& candidate, const NodeLoads& loads)
      : FilterOf(Reach::PodsOnTheNode),
        loads_(loads),
        shares_(candidate.nodes()),
        borrows_(kube::borrows(*candidate.pod->shape)),
        can_wait_(loads.live_usage().can_wait(*candidate.pod)),
        estimate_(estimate_for(*candidate.pod_class)),
        ceiling_(borrows_ ? loads.live_usage().lending_ceiling : loads.live_usage().online_ceiling) {}

  bool passes(NodeId node) const override { return obstacle_on(node) == Obstacle::None; }

  void explain(NodeId node, Refusal& refusal) const override {
    constexpr std::array<std::string_view, 5> kReasons{
        "", "node(s) had no fresh usage to lend by", "node(s) used too much cpu",
        "node(s) used too much memory", "node(s) had too many pods starting"};
    refusal.reasons.push_back(kReasons[static_cast<size_t>(obstacle_on(node))]);
    refusal.curable = false;
  }

  Remedy remedy(NodeId node) const override {
    const Obstacle obstacle = obstacle_on(node);
    if (obstacle == Obstacle::Unmeasured) return {"restore the node's metrics"};
    if (obstacle == Obstacle::Starts)
      return {fmt::format("wait for some of its {} starting pods", loads_.of(node).starting), 0.5};
    const auto part = obstacle == Obstacle::Cpu ? Resource::Cpu : Resource::Memory;
    return {fmt::format("wait until its {} use{} falls from {} to {}",
                        obstacle == Obstacle::Cpu ? "cpu" : "memory",
                        borrows_ ? ", with this pod's," : " by online pods", percent(judged(node)[part]),
                        percent(ceiling_[part])),
            0.5};
  }

 private:
  enum class Obstacle : uint8_t { None, Unmeasured, Cpu, Memory, Starts };

  // Borrowers make way for an online pod, so they do not count against it.
  Resources judged(NodeId node) const {
    const NodeLoads::OfNode& load = loads_.of(node);
    return shares_(borrows_ ? load.used + estimate_ : load.used - load.borrowed, node);
  }

  Obstacle obstacle_on(NodeId node) const {
    const NodeLoads::OfNode& load = loads_.of(node);
    if (load.measured) {
      const Resources share = judged(node);
      if (share.cpu > ceiling_.cpu) return Obstacle::Cpu;
      if (share.memory > ceiling_.memory) return Obstacle::Memory;
    } else if (borrows_) {
      return Obstacle::Unmeasured;
    }
    return can_wait_ && load.starting >= loads_.live_usage().starts_per_node ? Obstacle::Starts
                                                                             : Obstacle::None;
  }

  const NodeLoads& loads_;
  Shares shares_;
  bool borrows_;
  bool can_wait_;
  Resources estimate_;
  Resources ceiling_;
};

int64_t to_score(double share) {
  return std::lround(std::clamp(share, 0.0, 1.0) * kBestScore);
}

// The day's swing about its mean, scaled so that the product of two is their correlation. A swing that is
// small beside the mean is mostly noise, and shrinks towards nothing.
Day swing_of(Day day) {
  constexpr float kNoise = 0.1F;
  constexpr auto kHours = static_cast<float>(Day().size());
  const float mean = std::accumulate(day.begin(), day.end(), 0.0F) / kHours;
  for (float& cores : day) cores -= mean;
  const float floor = (kNoise * std::abs(mean)) + 1e-3F;
  const float length =
      std::sqrt(std::inner_product(day.begin(), day.end(), day.begin(), kHours * floor * floor));
  for (float& cores : day) cores /= length;
  return day;
}

}  // namespace

MadeFilter load_filter(const Candidate& candidate) {
  const NodeLoads* loads = candidate.snapshot.loads();
  if (loads == nullptr) return nullptr;
  if (!kube::borrows(*candidate.pod->shape) && !loads->live_usage().can_wait(*candidate.pod)) return nullptr;
  return std::make_unique<LoadFilter>(candidate, *loads);
}

// A kubelet under pressure turns away only BestEffort pods, and a limit makes an offline pod Burstable.
MadeFilter memory_pressure_filter(const Candidate& candidate) {
  if (candidate.snapshot.loads() == nullptr || !kube::is_offline(*candidate.pod)) return nullptr;
  const TaintSets& taints = candidate.nodes().taints();
  Mask allowed(taints.set_of.size());
  std::ranges::transform(taints.set_of, allowed.begin(), [&](uint32_t set) {
    return std::ranges::count(taints.sets[set], "node.kubernetes.io/memory-pressure", &kube::Taint::key) == 0;
  });
  return fixed_filter(std::move(allowed), "node(s) were under memory pressure, which bars offline pods",
                      [](NodeId) { return "wait until its memory pressure ends"; });
}

MadeScore load_score(const Candidate& candidate) {
  const NodeLoads* loads = candidate.snapshot.loads();
  if (loads == nullptr) return nullptr;
  return node_score(
      [loads, shares = Shares(candidate.nodes()), own = estimate_for(*candidate.pod_class)](NodeId node) {
        const Resources share = shares(loads->of(node).used + own, node);
        return to_score(1 - std::max(share.cpu, share.memory));
      });
}

// Half for a node whose day has nothing to do with the pod's, and all for one that peaks as the pod rests.
MadeScore peak_score(const Candidate& candidate) {
  const NodeLoads* loads = candidate.snapshot.loads();
  const std::optional<Day> day =
      loads == nullptr ? std::nullopt : loads->live_usage().usual_day(*candidate.pod);
  if (!day) return nullptr;
  return node_score([loads, own = swing_of(*day)](NodeId node) {
    const Day neighbours = swing_of(loads->of(node).day);
    return to_score((1 - std::inner_product(own.begin(), own.end(), neighbours.begin(), 0.0)) / 2);
  });
}

}  // namespace headroom::placement
