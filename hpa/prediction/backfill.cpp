#include "hpa/prediction/backfill.h"

#include <algorithm>

#include "base/log.h"
#include "base/pacing.h"
#include "base/rough_duration.h"

namespace headroom::hpa {
namespace {

constexpr Duration kSpan = 28 * 24h;
constexpr Duration kEnough = 14 * 24h;  // Prometheus keeps 15 days unless told otherwise.
constexpr Duration kStep = 1min;
constexpr Duration kAskAgainAfter = 24h;

// A series in another unit, or summed over several clusters, would be learned as a collapse or a surge.
Result<> check_against_present(const Series& past, const DemandForecast& present, Time now) {
  const auto recent = std::ranges::lower_bound(past, now - 15min, {}, &Point::time);
  if (recent == past.end()) return {};
  const auto [lowest, highest] =
      std::ranges::minmax(std::ranges::subrange(recent, past.end()), {}, &Point::value);
  const double slack = present.per_replica / 2;
  if (present.present <= 1.5 * highest.value + slack && present.present >= lowest.value / 1.5 - slack)
    return {};
  return fail("its last quarter of an hour runs from {:.3g} to {:.3g}, and the present reading is {:.3g}",
              lowest.value, highest.value, present.present);
}

}  // namespace

void Backfill::consider(const std::shared_ptr<const kube::Autoscaler>& autoscaler, const Outlook& outlook,
                        const Task& on_learned) {
  if (history_ == nullptr) return;
  forget_old_attempts();
  const kube::Reference& target = autoscaler->spec.target;
  for (const DemandForecast& forecast : outlook.forecasts) {
    if (forecast.standing.history >= kEnough) continue;
    const Subject subject{{autoscaler->meta.key.ns, target.kind + "/" + target.name}, forecast.series};
    Attempt& attempt = attempts_[subject];
    if (loop_.uptime() < attempt.next) continue;
    attempt.next = loop_.uptime() + kAskAgainAfter;

    const auto on_past = [this, autoscaler, forecast, subject, on_learned,
                          asked = loop_.now()](const Result<Series>& past) {
      const std::string workload = subject.first.text();
      const Result<> usable =
          past.and_then([&](const Series& points) { return check_against_present(points, forecast, asked); });
      if (!usable) {
        Attempt& failed = attempts_[subject];
        failed.next = loop_.uptime() + doubling_delay(++failed.failures, 15s, 6h);
        log::warning(
            "cannot use the history in Prometheus",
            {{"workload", workload}, {"metric", forecast.series}, {"error", usable.error().message}});
      } else if (archive_.learner_for(*autoscaler).adopt(forecast.series, *past)) {
        log::info("loaded history from Prometheus",
                  {{"workload", workload},
                   {"metric", forecast.series},
                   {"span", rough_duration(past->back().time - past->front().time)}});
        on_learned();
      }
    };
    history_->total(subject.first.ns, target, metrics_to_read(autoscaler->spec).at(forecast.metric).id, kSpan,
                    kStep, on_past);
  }
}

void Backfill::forget_old_attempts() {
  const Duration now = loop_.uptime();
  if (now < next_sweep_) return;
  next_sweep_ = now + kAskAgainAfter;
  std::erase_if(attempts_, [&](const auto& entry) { return entry.second.next + kAskAgainAfter < now; });
}

}  // namespace headroom::hpa
