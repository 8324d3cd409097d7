#include "hpa/prediction/wording.h"

namespace headroom::hpa {

PredictiveState describe_prediction(const Outlook& outlook, bool acts) {
  if (outlook.forecasts.empty()) return {false, "NoDemandReading", "no metric gave a reading to learn from"};
  if (const DemandForecast* leading = outlook.leading()) {
    const std::string needs = fmt::format("the forecast of {} needs {} replicas within the lead time of {}",
                                          leading->series, leading->replicas, format_duration(outlook.lead));
    if (acts) return {true, "ForecastReady", needs};
    return {false, "Observing", needs + "; set headroom.dev/predictive to enabled to act on it"};
  }
  const DemandForecast& first = outlook.forecasts.front();
  const forecast::Standing& standing = first.standing;
  if (standing.verdict == forecast::Standing::Verdict::Poor) {
    // With no figure, as each change of one would be a write of the status.
    return {false, "PoorForecast",
            fmt::format("scaling is reactive until the forecast of {} improves", first.series)};
  }
  using Quarters = std::chrono::duration<int64_t, std::ratio<900>>;
  return {
      false, "ShortHistory",
      fmt::format("scaling is reactive until {} has {} of history; up to {} is lacking", first.series,
                  format_duration(standing.history_needed),
                  format_duration(std::chrono::ceil<Quarters>(standing.history_needed - standing.history)))};
}

}  // namespace headroom::hpa
