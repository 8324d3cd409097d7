#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "hpa/context.h"
#include "hpa/observing.h"
#include "hpa/prediction/lookahead.h"
#include "hpa/readings.h"
#include "hpa/scale_history_tracker.h"
#include "hpa/status/status_builder.h"
#include "kube/cluster/stale_versions.h"

namespace headroom::hpa {

// Serves one autoscaler, one sync at a time: find the scale, gather readings, decide, and then write the
// journal, the scale and the status. Dropping it abandons the sync.
class Reconciler : public std::enable_shared_from_this<Reconciler> {
 public:
  Reconciler(Context& context, const kube::AutoscalerPtr& autoscaler);

  void update(const kube::AutoscalerPtr& autoscaler);
  void on_target_changed();

  // The periodic visit. It is skipped if the last one is still at work.
  void visit(Time tick);

  // For when something has changed: at once, or as soon as the present sync has ended.
  void sync_soon();

  bool busy() const { return sync_ || wanted_; }

  // Why Headroom only observes. Nothing if it manages.
  std::optional<std::string> objection() const;
  bool observing() const { return objection().has_value(); }
  bool paused() const { return !observing() && kube::in_force(autoscaler_->pause, context_.loop.now()); }
  const kube::Autoscaler& autoscaler() const { return *autoscaler_; }
  const Tuning& tuning() const { return tuning_; }
  const std::optional<kube::Selector>& selector() const { return selector_entry_.selector(); }

  const ScaleHistory& history() const { return history_tracker_.history(); }

  const Lookahead& lookahead() const { return lookahead_; }
  std::vector<kube::PodPtr> present_pods() const;

 private:
  struct Sync {
    kube::AutoscalerPtr autoscaler;
    Time now;
    Duration started{};
    Duration decided{};
    kube::PausePtr pause;
    std::shared_ptr<const kube::Scale> scale;
    std::vector<kube::PodPtr> pods;
    Decision decision;
    std::optional<StatusBuilder> status_builder;
    bool gathering = false;
    bool scales_next = false;  // As soon as the status is written.
    std::string version;       // Of the autoscaler, as our own writes move it on.
  };

  // A callback that does nothing once the autoscaler is gone.
  template <class Step>
  auto resume(Step step) {
    return [weak = weak_from_this(), step](auto&&... arguments) {
      if (const auto self = weak.lock())
        std::invoke(step, *self, std::forward<decltype(arguments)>(arguments)...);
    };
  }

  bool cache_is_behind() const;
  bool told_to_write_nothing() const;
  bool writes_status() const;

  void on_scale(const Result<kube::Scale>& scale);
  void use_scale(std::shared_ptr<const kube::Scale> scale);
  bool measures() const;
  void read_metrics(const kube::Selector& selector);
  void on_readings(Readings readings);
  bool selector_is_usable();
  void make_decision(Readings readings, bool writing);
  void check_room(bool scaling_up);
  void note(const std::optional<Difference>& difference);
  void end_undecided();
  void finish();
  StatusBuilder& status_builder();

  // In reconciler_writes.cpp.
  void carry_out();
  void record(const kube::Event& event);
  void warn_of_ignored_settings();
  void announce(const std::optional<std::string>& objection);
  void on_journal_written(const Result<std::string>& version);
  void write_scale();
  void on_scale_written(const Result<>& outcome);
  void publish();
  void on_status_written(const Result<std::string>& version);
  void await_cache();

  Context& context_;
  kube::AutoscalerPtr autoscaler_;
  Tuning tuning_;
  Lookahead lookahead_{context_, tuning_};
  SelectorIndex::Entry selector_entry_;
  Ownership ownership_;
  ScaleHistoryTracker history_tracker_;
  std::unique_ptr<Comparison> comparison_;  // From when it first observes.
  std::optional<Time> last_scale_;
  std::optional<std::string> announced_;
  std::vector<kube::Event> warned_of_;

  std::unique_ptr<Sync> sync_;
  uint32_t gatherings_ = 0;  // Only the answer to the last one counts.
  bool wanted_ = false;
  kube::StaleVersions stale_{context_.loop, std::min<Duration>(4 * context_.settings.sync_period, 1min)};
  kube::StaleVersions stale_scales_ = stale_;
  Handle next_sync_;
};

}  // namespace headroom::hpa
