#include "base/telemetry.h"

#include <utility>
#include <vector>

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace headroom {

namespace {

std::vector<double> latency_buckets() {
  return {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60};
}

// These are not prometheus-cpp's gauges, since it searches a whole family for each series that it removes.
struct GaugeFamily {
  std::string help;
  prometheus::MetricType type = prometheus::MetricType::Gauge;
  std::map<Telemetry::Labels, double> series;
};

// Moves some of the family's series to the page, and tells whether more are left.
bool write_some(const std::string& name, GaugeFamily& gauges, bool is_first, std::string& page) {
  constexpr size_t kBatch = 64;
  if (gauges.series.empty()) return false;
  std::vector<prometheus::MetricFamily> batch{{name, is_first ? gauges.help : "", gauges.type, {}}};
  while (!gauges.series.empty() && batch.front().metric.size() < kBatch) {
    const auto series = gauges.series.extract(gauges.series.begin());
    prometheus::ClientMetric& metric = batch.front().metric.emplace_back();
    for (const auto& [label, value] : series.key()) metric.label.push_back({label, value});
    metric.gauge.value = metric.counter.value = series.mapped();
  }
  const std::string text = prometheus::TextSerializer().Serialize(batch);
  page.append(text, is_first ? 0 : text.find('\n') + 1);  // The type is given only once.
  return !gauges.series.empty();
}

}  // namespace

struct Telemetry::Registry {
  prometheus::Registry families;
  std::vector<std::function<void()>> refreshers;
  std::map<std::string, GaugeFamily> gauges;
};

Telemetry::Telemetry() : registry_(std::make_unique<Registry>()) {}

Telemetry::~Telemetry() = default;

Telemetry::Counter Telemetry::counter(const std::string& name, const std::string& help) {
  auto& family = prometheus::BuildCounter().Name(name).Help(help).Register(registry_->families);
  return [&family](const Labels& labels) { family.Add(labels).Increment(); };
}

Telemetry::Gauge Telemetry::gauge(const std::string& name, const std::string& help) {
  GaugeFamily& family = registry_->gauges[name];
  family.help = help;
  return [&family](const Labels& labels, double value) { family.series[labels] = value; };
}

Telemetry::Gauge Telemetry::mirrored_counter(const std::string& name, const std::string& help) {
  registry_->gauges[name].type = prometheus::MetricType::Counter;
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

Walk Telemetry::append_metrics(std::string& page) const {
  return deferred([&registry = *registry_, &page] {
    std::vector<Walk> steps;
    for (const auto& refresh : registry.refreshers) steps.push_back(single_step(refresh));
    steps.push_back(single_step(
        [&registry, &page] { page += prometheus::TextSerializer().Serialize(registry.families.Collect()); }));
    for (auto& family : registry.gauges) {
      family.second.series.clear();
      steps.emplace_back([&family, &page, is_first = true]() mutable {
        return write_some(family.first, family.second, std::exchange(is_first, false), page);
      });
    }
    return in_sequence(std::move(steps));
  });
}

std::string Telemetry::scrape() const {
  std::string page;
  run_to_end(append_metrics(page));
  return page;
}

}  // namespace headroom
