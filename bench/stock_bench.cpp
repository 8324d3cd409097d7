// Runs Headroom and the stock programs on the same work. docs/benchmarks.md gives the method.
#include <algorithm>
#include <iostream>

#include "base/http/tls.h"
#include "base/log.h"
#include "bench/harness/arguments.h"
#include "bench/stock/comparisons.h"

namespace headroom::bench {
namespace {

constexpr const char* kUsage = R"(Usage: ./dev bench [hpa | scheduler] [--shrink=N]
       ./dev bench scale --help

  --shrink=N  Divide the sizes and the HPAs' period by N, up to 100, for a quick try)";

void print_head(const std::string& work, const char* stock) {
  std::cout << fmt::format("\n| {} | {} | Headroom | Ratio |\n|---|---|---|---|\n", work, stock);
}

void print_row(const std::string& what, double stock, double ours, int decimals, const char* unit) {
  std::cout << fmt::format("| {0} | {1:.{3}f}{4} | {2:.{3}f}{4} | {5:.1f} |\n", what, stock, ours, decimals,
                           unit, stock / ours)
            << std::flush;
}

void compare_hpas(int count, Duration period) {
  std::cerr << "measuring kube-controller-manager\n";
  const HpaFigures stock = measure_hpas(Side::Stock, count, period);
  std::cerr << "measuring Headroom's HPA\n";
  const HpaFigures ours = measure_hpas(Side::Headroom, count, period);
  const std::string rest = fmt::format("{} s", 2 * period / 1s);
  print_head(fmt::format("{} HPAs", count), "kube-controller-manager");
  print_row("CPU in " + rest + " at rest", stock.cpu_seconds, ours.cpu_seconds, 2, " s");
  print_row("Metrics requests in those " + rest, stock.metrics_requests, ours.metrics_requests, 0, "");
  print_row("The API server's CPU in those " + rest, stock.server_cpu_seconds, ours.server_cpu_seconds, 1,
            " s");
  print_row("Time until all had scaled", stock.seconds_to_scale, ours.seconds_to_scale, 0, " s");
  print_row("Peak memory", stock.peak_mib, ours.peak_mib, 0, " MiB");
}

void compare_schedulers(int nodes, int pods) {
  std::cerr << "measuring kube-scheduler\n";
  const SchedulerFigures stock = measure_scheduler(Side::Stock, nodes, pods);
  std::cerr << "measuring Headroom's scheduler\n";
  const SchedulerFigures ours = measure_scheduler(Side::Headroom, nodes, pods);
  print_head(fmt::format("{} pods of each kind on {} nodes", pods, nodes), "kube-scheduler");
  print_row("CPU for a plain pod", stock.plain_cpu_ms, ours.plain_cpu_ms, 2, " ms");
  print_row("CPU for a pod with spread and anti-affinity", stock.spread_cpu_ms, ours.spread_cpu_ms, 2, " ms");
  print_row("Peak memory", stock.peak_mib, ours.peak_mib, 0, " MiB");
}

int compare(Arguments arguments) {
  const int shrink = arguments.number("--shrink", 1, 100, 1);
  const bool hpa = arguments.word("hpa");
  const bool scheduler = arguments.word("scheduler");
  if (!arguments.left.empty()) {
    std::cerr << kUsage << "\n";
    return 2;
  }
  if (hpa || !scheduler) compare_hpas(2000 / shrink, std::max(15s / shrink, 2s));
  if (scheduler || !hpa) compare_schedulers(5000 / shrink, 2000 / shrink);
  return 0;
}

}  // namespace
}  // namespace headroom::bench

int main(int count, char** arguments) {
  using namespace headroom;
  http::skip_default_ca_bundle();
  log::configure(log::Level::Error, log::Format::Text);
  try {
    return bench::compare({std::vector<std::string>(arguments + 1, arguments + count)});
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
