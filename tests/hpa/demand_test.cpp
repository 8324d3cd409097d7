#include <gmock/gmock.h>

#include "hpa/prediction/demand_forecaster.h"
#include "hpa/readings.h"
#include "tests/hpa/prediction_rig.h"

namespace headroom::test {
namespace {

using std::chrono::days;

hpa::Reading reading_of(int pods, int64_t milli, Time sampled, bool throttled = false) {
  hpa::Reading reading;
  for (int i = 0; i < pods; ++i) {
    reading.pods.push_back({std::make_shared<kube::Pod>(ready_pod(std::to_string(i))),
                            hpa::PodSample{milli, sampled, 0s, throttled}});
  }
  return reading;
}

std::vector<kube::PodPtr> pods_of(const hpa::Reading& reading) {
  std::vector<kube::PodPtr> pods;
  for (const hpa::MeasuredPod& measured : reading.pods) pods.push_back(measured.pod);
  return pods;
}

TEST(Demand, DoesNotDipWhenOurOwnScaleDownOutrunsTheSamples) {
  const kube::MetricSpec cpu = make_hpa("web", "").spec.metrics.at(0);
  hpa::DepartedPods departed_pods;
  departed_pods.record(pods_of(reading_of(10, 0, kNow)), kNow);
  const hpa::Reading stale = reading_of(5, 400, kNow - 15s);
  departed_pods.record(pods_of(stale), kNow + 15s);
  EXPECT_EQ(measure_demand(cpu, stale, departed_pods).value().total, 4);
  EXPECT_EQ(measure_demand(cpu, reading_of(5, 800, kNow + 15s), departed_pods).value().total, 4);
}

TEST(Demand, UsageAtTheCpuLimitDoesNotTalkTheForecastDown) {
  const auto peak_after_four_pods_at_one_core = [](bool limited) {
    hpa::DemandForecaster forecaster;
    forecaster.restore(past_of(days(7)));
    double peak = 0;
    for (Time now = kNow; now < kNow + 90min; now += 15s) {
      std::vector<Result<hpa::Reading>> readings{
          reading_of(4, daily_rush(now) > 2 ? 1000 : 500, now, limited && daily_rush(now) > 2)};
      const hpa::Tuning tuning{.predictive = hpa::Predictive::Enabled};
      peak = forecaster.forecast(make_hpa("web", "").spec, tuning, {}, readings, now).at(0).peak.median;
    }
    return peak;
  };
  EXPECT_GT(peak_after_four_pods_at_one_core(true), 9);
  EXPECT_LT(peak_after_four_pods_at_one_core(false), 9);
}

TEST(Demand, AnAppAtItsLimitIsThrottledWhateverItsSidecarDoes) {
  HpaRig rig;
  rig.cores = 1;
  kube::Pod pod = ready_pod("web");
  pod.shape =
      make_pod("web", "containers: [{name: main, resources: {limits: {cpu: 1}}}, {name: proxy}]").shape;
  rig.cluster.pods.put(pod);
  hpa::Readings readings;
  hpa::gather_readings(rig, make_hpa("web", "").spec.metrics, {"shop"}, {rig.cluster.pods.find(pod.meta.key)},
                       [&](hpa::Readings read) { readings = std::move(read); });
  rig.loop.run_for(0s);
  EXPECT_TRUE(readings.at(0).value().pods.at(0).sample.value().throttled);
}

TEST(LeadTime, IsLearnedFromMostPodsAndNotFromTheSlowest) {
  std::vector<kube::PodPtr> pods;
  for (const Duration startup : std::vector<Duration>{80s, 85s, 90s, 90s, 90s, 20min, days(2)}) {
    kube::Pod pod = ready_pod("web");
    pod.meta.created = pod.ready_changed - startup;
    pods.push_back(std::make_shared<kube::Pod>(pod));
  }
  hpa::DemandForecaster forecaster;
  forecaster.observe_pods(pods, kNow);
  EXPECT_EQ(forecaster.lead_time(
                make_hpa("web", "behavior: {scaleUp: {stabilizationWindowSeconds: 60}}").spec, {}, {}),
            90s + 60s + 15s + 30s);
}

}  // namespace
}  // namespace headroom::test
