#include "colocation/lending/load_feed.h"

#include "colocation/lending/pass.h"

namespace headroom::colocation {

LoadFeed::LoadFeed(Loop& loop, placement::Planner& planner, metrics::UsagePoller& poller, UsualDay usual_day)
    : loop_(loop), planner_(planner), poller_(poller), usual_day_(std::move(usual_day)) {
  if (!usual_day_) usual_day_ = [](const kube::Pod&) { return std::nullopt; };
  poller.observe([this] { feed(); });
}

void LoadFeed::configure(const Config& config) {
  config_ = config;
  feed();
}

void LoadFeed::feed() {
  pass_.reset();
  if (!config_.enabled || !config_.load_aware) {
    overdue_.reset();
    planner_.set_live_usage(nullptr);
    return;
  }
  const auto usage = [&poller = poller_](const auto& object) {
    const metrics::PolledUsage* sample = poller.of(object);
    return sample == nullptr ? std::nullopt : std::optional(sample->total());
  };
  planner_.offer_live_usage(std::make_shared<placement::LiveUsage>(
      placement::LiveUsage{.now = loop_.now(),
                           .online_ceiling = config_.eviction_threshold,
                           .lending_ceiling = config_.eviction_threshold - config_.safety_margin,
                           .starts_per_node = config_.starts_per_node,
                           .node_usage = usage,
                           .pod_usage = usage,
                           .usual_day = usual_day_}));
  Pass pass;
  pass.repeat([this] { return planner_.take_in_live_usage(); });
  pass_ = pass.run(loop_);
  // A round that hangs must not freeze the clock by which pods stop waiting and samples go stale.
  overdue_ = loop_.after(poller_.period() * 3 / 2, [this] { feed(); });
}

}  // namespace headroom::colocation
