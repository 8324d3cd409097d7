#include "hpa/ownership/ownership.h"

#include "base/text/wording.h"

namespace headroom::hpa {

// A live controller at rest writes nothing, so a short silence proves little. It is enough for a first
// try; one that answers our writes has shown that it is alive, and gets much longer.
Duration Ownership::silence_needed() const {
  constexpr int kQuietPeriods = 2;
  constexpr int kQuietPeriodsWhenContested = 240;
  return sync_period_ * (contested_ ? kQuietPeriodsWhenContested : kQuietPeriods);
}

void Ownership::observe(const std::optional<kube::ForeignWrite>& write, Time now) {
  const bool first_sight = !std::exchange(seen_before_, true);
  untracked_ = write && write->untracked;
  if (!write || untracked_ || (latest_ && write->time <= latest_->time)) return;
  latest_ = write;
  // Only a write from before we watched is dated by the API server's clock.
  const Time written = first_sight ? std::min(write->time, now) : now;
  contested_ = contested_ || (!first_sight && now >= stand_down_until_);
  stand_down_until_ = written + silence_needed();
}

std::optional<std::string> Ownership::objection(Time now) const {
  if (mode_ == StockHpas::Observe) return setting("--stock-hpas=observe") + " is set";
  if (untracked_)
    return "its managedFields was cleared, so another controller would go unseen. Delete and apply it again";
  if (!latest_) return std::nullopt;
  if (mode_ == StockHpas::Auto) {
    return fmt::format(
        "{} has written this HPA's status. To take it over, turn that controller off and set "
        "{}, or move to an Autoscaler with `headroom adopt`",
        latest_->manager, setting("--stock-hpas=manage"));
  }
  if (now >= stand_down_until_) return std::nullopt;
  return fmt::format(
      "{} wrote this HPA's status just now. Headroom takes over once that has not happened for {}. If that "
      "controller cannot be turned off, move to an Autoscaler with `headroom adopt`",
      latest_->manager, format_duration(silence_needed()));
}

}  // namespace headroom::hpa
