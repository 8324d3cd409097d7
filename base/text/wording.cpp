#include "base/text/wording.h"

#include <cmath>
#include <map>

#include <fmt/core.h>

namespace headroom {
namespace {

double two_places(double value) {
  return std::round(value * 100) / 100;
}

}  // namespace

std::string cores_text(double cores) {
  return std::abs(cores) < 0.9995 ? fmt::format("{:.0f}m", cores * 1000)
                                  : fmt::format("{}", two_places(cores));
}

std::string bytes_text(double bytes) {
  const double mebibytes = bytes / (1 << 20);
  if (std::abs(mebibytes) < 1024) return fmt::format("{:.0f}Mi", mebibytes);
  return fmt::format("{}Gi", two_places(mebibytes / 1024));
}

std::string human(double value) {
  if (!std::isfinite(value)) return "-";
  if (value == 0) return "0";
  if (std::abs(value) < 99.95) return fmt::format("{:.3g}", value);
  if (std::abs(value) < 9999.5) return fmt::format("{:.0f}", value);
  double scaled = value;
  for (const char prefix : std::string_view("kMGTP")) {
    scaled /= 1000;
    if (std::abs(scaled) < 999.5) return fmt::format("{:.3g}{}", scaled, prefix);
  }
  return fmt::format("{:.3g}", value);
}

std::string percent(double share) {
  return fmt::format("{:.0f}%", 100 * share);
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string setting(std::string_view flag) {
  static const std::map<std::string_view, std::string_view> chart_values{
      {"--stock-hpas", "hpa.mode"},
      {"--stock-hpas=observe", "hpa.mode=observe or autoscalers"},
      {"--stock-hpas=auto", "hpa.mode=auto"},
      {"--stock-hpas=manage", "hpa.mode=manage"},
      {"--hpa-observe-only", "hpa.mode=observe"},
      {"--vpa-apply", "vpa.mode"},
      {"--vpa-apply=never", "vpa.mode=recommend"},
      {"--vpa-apply=auto", "vpa.mode=apply"},
      {"--scheduler-name", "scheduler.name"},
      {"--scheduler-config", "scheduler.config"},
      {"--resource-metrics=api", "metricsAdapter.resourceMetrics=api"},
      {"--forward-metrics", "metricsAdapter.forward"},
      {"--pod-metrics=on", "insight.podMetrics=always"},
      {"--kubelet-summary=off", "insight.kubeletSummary=false"},
      {"--kubelet-insecure-tls", "kubelets.insecureTls"},
      {"--prometheus", "prometheus.url"},
      {"--prometheus-rules", "prometheus.rules"},
      {"--metrics-key", "monitoring.scrapeKey"},
      {"--http-address", "ports.http"},
      {"--https-address", "ports.https"}};
  const auto value = chart_values.find(flag);
  return value == chart_values.end() ? fmt::format("{} (in the chart's extraArgs)", flag)
                                     : fmt::format("{} ({})", value->second, flag);
}

}  // namespace headroom
