#include "tests/support/kubelet_page.h"

#include <map>

#include <fmt/format.h>

namespace headroom::test {
namespace {

// Go writes a million and more with an exponent.
std::string number(double value) {
  if (!(value >= 1e6)) return fmt::format("{}", value);
  for (int digits = 0; digits < 17; ++digits) {
    std::string text = fmt::format("{:.{}e}", value, digits);
    if (std::stod(text) == value) return text;
  }
  return fmt::format("{}", value);
}

}  // namespace

std::string kubelet_page(const std::vector<ContainerFigures>& containers, double node_cpu_seconds,
                         Time time) {
  const std::string stamp = fmt::format(" {}", time.time_since_epoch() / 1ms);
  std::map<std::string, std::string> families;
  const auto add = [&](const std::string& name, const std::string& labels, double value,
                       const std::string& ending) {
    families[name] += fmt::format("{}{} {}{}\n", name, labels, number(value), ending);
  };
  std::map<std::string, std::pair<double, double>> pods;
  double node_bytes = 512 * 1024 * 1024;
  for (const ContainerFigures& one : containers) {
    const std::string of_pod = fmt::format(R"(namespace="{}",pod="{}")", one.ns, one.pod);
    const std::string labels = fmt::format(R"({{container="{}",{}}})", one.container, of_pod);
    add("container_cpu_usage_seconds_total", labels, one.cpu_seconds, stamp);
    add("container_memory_working_set_bytes", labels, one.bytes, stamp);
    add("container_start_time_seconds", labels, to_seconds(one.started.time_since_epoch()), "");
    add("container_swap_usage_bytes", labels, 0, stamp);
    auto& [cpu_seconds, bytes] = pods["{" + of_pod + "}"];
    cpu_seconds += one.cpu_seconds;
    bytes += one.bytes;
    node_bytes += one.bytes;
  }
  for (const auto& [labels, totals] : pods) {
    add("pod_cpu_usage_seconds_total", labels, totals.first, stamp);
    add("pod_memory_working_set_bytes", labels, totals.second, stamp);
    add("pod_swap_usage_bytes", labels, 0, stamp);
  }
  add("node_cpu_usage_seconds_total", "", node_cpu_seconds, stamp);
  add("node_memory_working_set_bytes", "", node_bytes, stamp);
  add("node_swap_usage_bytes", "", 0, stamp);
  add("resource_scrape_error", "", 0, "");

  std::string page;
  for (const auto& [name, lines] : families) {
    page += fmt::format("# HELP {0} [STABLE] Made up by a stand-in.\n# TYPE {0} {1}\n{2}", name,
                        name.ends_with("_total") ? "counter" : "gauge", lines);
  }
  return page;
}

}  // namespace headroom::test
