#include "base/telemetry.h"

#include <set>
#include <utility>
#include <vector>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace headroom {

namespace {

std::vector<double> latency_buckets() {
  return {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60};
}

void retype_as_counter(prometheus::MetricFamily& family) {
  family.type = prometheus::MetricType::Counter;
  for (prometheus::ClientMetric& series : family.metric) series.counter.value = series.gauge.value;
}

}  // namespace

struct Telemetry::Registry {
  std::set<std::string> mirrored;
  prometheus::Registry families;
  std::vector<std::function<void()>> refreshers;
  std::map<prometheus::Gauge*, prometheus::Family<prometheus::Gauge>*> gauges;
};

Telemetry::Telemetry() : registry_(std::make_unique<Registry>()) {}

Telemetry::~Telemetry() = default;

Telemetry::Counter Telemetry::counter(const std::string& name, const std::string& help) {
  auto& family = prometheus::BuildCounter().Name(name).Help(help).Register(registry_->families);
  return [&family](const Labels& labels) { family.Add(labels).Increment(); };
}

Telemetry::Gauge Telemetry::gauge(const std::string& name, const std::string& help) {
  auto& family = prometheus::BuildGauge().Name(name).Help(help).Register(registry_->families);
  return [this, &family](const Labels& labels, double value) {
    prometheus::Gauge& gauge = family.Add(labels);
    gauge.Set(value);
    registry_->gauges[&gauge] = &family;
  };
}

Telemetry::Gauge Telemetry::mirrored_counter(const std::string& name, const std::string& help) {
  registry_->mirrored.insert(name);
  return gauge(name, help);
}

Telemetry::Histogram Telemetry::latency_histogram(const std::string& name, const std::string& help) {
  auto& series = prometheus::BuildHistogram()
                     .Name(name)
                     .Help(help)
                     .Register(registry_->families)
                     .Add({}, latency_buckets());
  return [&series](double seconds) { series.Observe(seconds); };
}

Telemetry::LabelledHistogram Telemetry::histogram(const std::string& name, const std::string& help,
                                                  std::vector<double> buckets) {
  auto& family = prometheus::BuildHistogram().Name(name).Help(help).Register(registry_->families);
  return [&family, bounds = buckets.empty() ? latency_buckets() : std::move(buckets)](
             const Labels& labels, double seconds) { family.Add(labels, bounds).Observe(seconds); };
}

void Telemetry::before_scrape(std::function<void()> refresh) {
  registry_->refreshers.push_back(std::move(refresh));
}

std::string Telemetry::scrape() const {
  for (const auto& [gauge, family] : std::exchange(registry_->gauges, {})) family->Remove(gauge);
  for (const auto& refresh : registry_->refreshers) refresh();
  std::vector<prometheus::MetricFamily> families = registry_->families.Collect();
  for (prometheus::MetricFamily& family : families) {
    if (registry_->mirrored.contains(family.name)) retype_as_counter(family);
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace headroom
