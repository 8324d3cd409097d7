#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/async/walk.h"

namespace headroom {

// The process's own metrics. Each kind of instrument is a function to call with the labels of a series.
class Telemetry {
 public:
  using Labels = std::map<std::string, std::string>;
  using Counter = std::function<void(const Labels&)>;
  using Gauge = std::function<void(const Labels&, double value)>;
  using Histogram = std::function<void(double seconds)>;
  using LabelledHistogram = std::function<void(const Labels&, double seconds)>;

  Telemetry();
  ~Telemetry();

  Counter counter(const std::string& name, const std::string& help);
  Gauge gauge(const std::string& name, const std::string& help);
  Histogram latency_histogram(const std::string& name, const std::string& help);

  // The default buckets suit a latency.
  LabelledHistogram histogram(const std::string& name, const std::string& help,
                              std::vector<double> buckets = {});

  // A counter that something else keeps. It is set before each scrape, as a gauge is.
  Gauge mirrored_counter(const std::string& name, const std::string& help);

  // Gauges are set here. Each scrape starts with none, so those of an object that is gone go too.
  void before_scrape(std::function<void()> refresh);

  // In Prometheus's text format. Only one scrape may be under way.
  Walk append_metrics(std::string& page) const;
  std::string scrape() const;

 private:
  struct Registry;
  std::unique_ptr<Registry> registry_;
};

}  // namespace headroom
