#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hpa/decision/schedule.h"
#include "kube/objects/autoscaling/autoscaler.h"

namespace headroom::hpa {

// What flags set for every autoscaler. The defaults are the stock controller's.
struct Settings {
  Duration sync_period = 15s;
  double tolerance = kube::kDefaultTolerance;
  Duration down_window = 5min;
  Duration cpu_initialization = 5min;
  Duration readiness_delay = 30s;
  // No flag sets this. Where time is real, a sync must not wait for a fit.
  bool fits_on_worker = false;
};

constexpr std::string_view kPredictiveAnnotation = "headroom.dev/predictive";
constexpr std::string_view kTimeZoneAnnotation = "headroom.dev/time-zone";
constexpr std::string_view kJournalAnnotation = "headroom.dev/recent-scales";

enum class Predictive : uint8_t { Unset, Disabled, Observe, Enabled };

// What annotations set for one.
struct Tuning {
  bool guards = true;
  std::optional<int32_t> fallback_replicas;
  Duration fallback_after = 1min;
  Predictive predictive = Predictive::Unset;
  std::optional<Duration> lead_time;
  double quantile = 0.9;
  TimeZone zone;
  std::vector<ScheduledWindow> schedule;
  std::vector<std::string> problems;  // An annotation that makes no sense is reported and ignored.

  bool asks_for_forecasts() const {
    return predictive == Predictive::Observe || predictive == Predictive::Enabled;
  }

  // The predicted_load metric needs no annotation, but obeys one.
  bool lets_forecasts_act() const {
    return predictive == Predictive::Unset || predictive == Predictive::Enabled;
  }

  bool operator==(const Tuning&) const = default;
};

Result<int32_t> parse_count(const std::string& text);

Tuning read_tuning(const kube::Labels& annotations);

// It reads neither if they differ only in the journal, as they do after each change of scale.
bool have_same_tuning(const kube::Labels& a, const kube::Labels& b);

}  // namespace headroom::hpa
