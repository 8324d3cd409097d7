#pragma once

#include <map>

#include "tests/support/real_prometheus.h"

namespace headroom::test {

// What cAdvisor and kube-state-metrics would have reported, up to now.
class RecordedPast {
 public:
  Duration scrape_interval = 1min;

  // From `from` ago to `to` ago.
  Series steady(double value, Duration from = 10min, Duration to = 0s) const {
    Series series;
    for (Time time = now_ - from; time <= now_ - to; time += scrape_interval) series.push_back({time, value});
    return series;
  }

  void add(const std::string& metric, const std::string& labels, const Series& points) {
    Series& all = series_[fmt::format("{}{{{}}}", metric, labels)];
    all.insert(all.end(), points.begin(), points.end());
  }

  void use(const std::string& container, double cpu, double memory, Duration from = 26h, Duration to = 0s) {
    add("container_cpu_usage_seconds_total", container, accumulated(steady(cpu, from, to)));
    add("container_memory_working_set_bytes", container, steady(memory, from, to));
  }

  void size(const std::string& metric, const std::string& container, double cpu, double memory) {
    add(metric, container + R"(,resource="cpu")", steady(cpu, 3h));
    add(metric, container + R"(,resource="memory")", steady(memory, 3h));
  }

  RealPrometheus::Options options() const {
    RealPrometheus::Options options;
    for (const auto& [name, points] : series_) options.past.push_back({name, points});
    return options;
  }

 private:
  Time now_ = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  std::map<std::string, Series> series_;
};

inline std::string labels(const std::string& ns, const std::string& pod,
                          const std::string& container = "app") {
  return fmt::format(R"(namespace="{}",pod="{}",container="{}")", ns, pod, container);
}

}  // namespace headroom::test
