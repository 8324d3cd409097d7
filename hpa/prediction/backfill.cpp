#include "hpa/prediction/backfill.h"

#include <algorithm>

#include "base/log.h"
#include "base/time/time.h"

namespace headroom::hpa {
namespace {

constexpr Duration kSpan = 28 * 24h;
constexpr Duration kEnough = 14 * 24h;  // Prometheus keeps 15 days unless told otherwise.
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

void backfill(const Loop& loop, const LoadPast& load_past, LoadHistoryStore& history_store,
              const std::shared_ptr<const kube::Autoscaler>& autoscaler, const Prediction& prediction,
              const Task& on_learned) {
  for (const DemandForecast& forecast : prediction.forecasts) {
    if (forecast.reliability.history >= kEnough ||
        !history_store.backfill_of(*autoscaler, forecast.series).start(loop))
      continue;
    const auto on_past = [&loop, &history_store, autoscaler, forecast, on_learned,
                          asked = loop.now()](const Result<Series>& past) {
      const std::string subject = forecast.series + " of " + kube::target_of(*autoscaler).text();
      const Result<> usable =
          past.and_then([&](const Series& points) { return check_against_present(points, forecast, asked); });
      history::Backfill& schedule = history_store.backfill_of(*autoscaler, forecast.series);
      if (!usable) return schedule.fail(loop, subject, usable.error());
      schedule.again_after(loop, kAskAgainAfter);
      if (!history_store.forecaster_for(*autoscaler).adopt(forecast.series, *past)) return;
      log::info("loaded history from Prometheus",
                {{"of", subject}, {"span", rough_duration(past->back().time - past->front().time)}});
      on_learned();
    };
    load_past(kube::target_of(*autoscaler), metrics_to_read(autoscaler->spec).at(forecast.metric).id,
              loop.now() - kSpan, on_past);
  }
}

}  // namespace headroom::hpa
