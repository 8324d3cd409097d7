#include <gmock/gmock.h>

#include "base/async/real_loop.h"
#include "base/process.h"
#include "base/text/text.h"
#include "metrics-adapter/prometheus/past/usage_reader.h"
#include "tests/support/generated_workload.h"
#include "tests/support/must.h"
#include "vpa/recommender/advice.h"
#include "vpa/usage/past_usage.h"

namespace headroom::test {
namespace {

constexpr double kTolerance = 0.1;

// The minutes in the names of its Jobs are then made of a hash's characters.
constexpr Time kFrom = std::chrono::floor<std::chrono::hours>(Time(29'455'000min));
constexpr Time kTo = kFrom + 26h;

// Their pods are named alike.
const std::vector<kube::Reference> kWorkloads{{"", "Deployment", "web"},     {"", "CronJob", "web"},
                                              {"", "Rollout", "web"},        {"", "StatefulSet", "web"},
                                              {"", "Deployment", "web-api"}, {"", "DaemonSet", "web-bcdfgh"}};

std::map<Time, double> hourly_sums(const std::vector<vpa::Total>& totals) {
  std::map<Time, double> sums;
  for (const vpa::Total& total : totals) {
    const Time hour = std::chrono::floor<std::chrono::hours>(total.time - 1us);
    if (hour > kFrom && hour + 1h < kTo) sums[hour] += total.amount;
  }
  return sums;
}

void expect_close(double got, double truth, const std::string& what) {
  EXPECT_NEAR(got / truth, 1, kTolerance) << what << ": " << got << " for " << truth;
}

void expect_the_same_demand(const std::vector<vpa::Total>& got, const std::vector<vpa::Total>& truth) {
  ASSERT_FALSE(got.empty());
  std::map<Time, double> sums = hourly_sums(got);
  for (const auto& [hour, sum] : hourly_sums(truth))
    expect_close(sums[hour], sum, "demand at " + format_time(hour));
  const auto peak = [](const auto& totals) {
    return std::ranges::max(totals, {}, &vpa::Total::amount).amount;
  };
  EXPECT_LE(peak(got) / peak(truth), 1 + kTolerance) << "the highest minute";
  // No scrape may show the seconds in which an old pod and its successor both ran.
  double lasting_peak = 0;
  for (size_t i = 1; i < truth.size(); ++i)
    lasting_peak = std::max(lasting_peak, std::min(truth[i - 1].amount, truth[i].amount));
  EXPECT_GE(peak(got) / lasting_peak, 1 - kTolerance) << "the highest minute";
}

void expect_the_truth(const vpa::ContainerPast& got, const vpa::ContainerPast& truth) {
  const vpa::Advice advice = vpa::advise(got.usage);
  const vpa::Advice right = vpa::advise(truth.usage);
  for (const Resource resource : kResources) {
    SCOPED_TRACE(name_of(resource));
    expect_close(advice[resource].value().request, right[resource].value().request, "the request");
    expect_close(advice[resource].value().limit, right[resource].value().limit, "the limit");
    expect_the_same_demand(got.totals[resource], truth.totals[resource]);
  }
}

TEST(PastFromPrometheus, AdviceAndDemandAreThoseOfTheTruth) {
  const auto seed =
      static_cast<uint64_t>(parse_integer(value_of(startup_environment(), "HEADROOM_SEED")).value_or(1));
  std::mt19937_64 seeds(seed);
  RecordedPast past;
  std::vector<GeneratedWorkload> workloads;
  for (const char* ns : {"a", "b", "c", "d", "e"}) {
    for (const kube::Reference& workload : kWorkloads) {
      GeneratedWorkload& made = workloads.emplace_back(ns, workload, kFrom, kTo, seeds());
      if (workload.name == "web-api") made.hide_owners();
      made.record(past);
    }
  }
  const RealPrometheus server(past.options());
  RealLoop loop;
  metrics::Prometheus prometheus(loop, {{.server = must(http::parse_url(server.url(), "http"))}});

  for (const GeneratedWorkload& each : workloads) {
    SCOPED_TRACE(fmt::format("HEADROOM_SEED={}, {}", seed, each.description()));
    const metrics::PastQuery query{each.ns(), each.workload(), kTo - (14 * 24h), kTo};
    const vpa::ContainerPast truth = each.truth();
    const vpa::LoadedPast loaded = must(wait_for<vpa::LoadedPast>(
        loop, [&](const auto& done) { vpa::load_past_usage(prometheus, query, done); }));
    expect_the_truth(loaded.usage.at("app"), truth);

    const metrics::Trace trace = must(wait_for<metrics::Trace>(loop, [&](const auto& done) {
      metrics::read_usage_trace(prometheus, query, 1min, "cpu", "", done);
    }));
    std::vector<vpa::Total> totals;
    for (const Point& point : trace.points) totals.push_back({point.time, point.value});
    SCOPED_TRACE("the trace for forecasts");
    expect_the_same_demand(totals, truth.totals.cpu);
  }
}

}  // namespace
}  // namespace headroom::test
