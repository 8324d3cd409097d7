#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace headroom {

// The process's own metrics. Each kind of instrument is a function to call with the labels of a series.
class Telemetry {
 public:
  using Labels = std::map<std::string, std::string>;
  using Counter = std::function<void(const Labels&)>;
  using Gauge = std::function<void(const Labels&, double value)>;
  using Histogram = std::function<void(double seconds)>;

  Telemetry();
  ~Telemetry();

  Counter counter(const std::string& name, const std::string& help);
  Gauge gauge(const std::string& name, const std::string& help);
  Histogram latency_histogram(const std::string& name, const std::string& help);

  // For gauges that are cheaper to work out when asked than to keep up to date.
  void before_scrape(std::function<void()> refresh);

  // Prometheus's text format.
  std::string scrape() const;

 private:
  struct Registry;
  std::unique_ptr<Registry> registry_;
};

}  // namespace headroom
