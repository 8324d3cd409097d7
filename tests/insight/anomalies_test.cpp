#include <cmath>
#include <functional>
#include <numbers>

#include <gmock/gmock.h>

#include "insight/anomalies/detector.h"
#include "tests/support/objects.h"
#include "tests/support/units.h"

namespace headroom::insight {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Resources kSteady{1, kGi};
constexpr Duration kDay = 24h;

class Anomalies : public testing::Test {
 protected:
  // What that pod uses, so many hours after the start.
  using Use = std::function<Resources(size_t pod, double hours)>;

  // The message of each anomaly as it first appears.
  std::vector<std::string> run(Duration length, const Use& use, bool whole = true) {
    std::vector<std::string> raised;
    for (const Time end = now + length; now < end; now += WorkloadDetector::kStep) {
      for (size_t i = 0; i < pods.size(); ++i) pods[i].used = use(i, to_seconds(now - test::kNow) / 3600);
      Resources total;
      for (const PodUsage& pod : pods) total += pod.used;
      series.record(now, {.used = total, .measured = static_cast<int>(pods.size()), .whole = whole});
      detector.observe(now, pods, {whole ? &series : nullptr, now});
      for (const Anomaly& anomaly : detector.present()) {
        if (anomaly.since == now) raised.push_back(anomaly.message);
      }
    }
    return raised;
  }

  static Use all_at(Resources load) {
    return [load](size_t, double) { return load; };
  }
  static Use first_at(Resources load) {
    return [load](size_t pod, double) { return pod == 0 ? load : kSteady; };
  }

  // Lowest at the start of each day.
  static Resources daily(size_t /*pod*/, double hours) {
    return kSteady * (2 - std::cos(hours / 12 * std::numbers::pi));
  }

  Time now = test::kNow;
  std::vector<PodUsage> pods{{"a", "1", now - 1h}, {"b", "1", now - 1h}, {"c", "1", now - 1h}};
  history::WorkloadSeries series;
  WorkloadDetector detector;
};

TEST_F(Anomalies, APodUnlikeItsSiblingsIsNamedOnceItHasLasted) {
  EXPECT_THAT(run(15min, first_at({3, kGi})), IsEmpty());
  EXPECT_THAT(run(1h, first_at({3, kGi})), ElementsAre("pod a uses 3 CPU, where its 2 siblings use about 1"));
  EXPECT_EQ(detector.present().at(0).pod, "a");
  run(5min, all_at(kSteady));
  EXPECT_THAT(detector.present(), IsEmpty());
}

TEST_F(Anomalies, APodThatHoversAtTheEdgeIsOneAnomaly) {
  run(1h, first_at({2, kGi}));
  EXPECT_THAT(run(5min, first_at({1.5, kGi})), IsEmpty());
  EXPECT_THAT(run(1h, first_at({2, kGi})), IsEmpty());
  EXPECT_EQ(detector.present().size(), 1);
}

TEST_F(Anomalies, ACanaryANewPodAndAnIdlePodsJitterAreNotOdd) {
  pods[0].revision = "2";
  EXPECT_THAT(run(1h, first_at({3, kGi})), IsEmpty());
  pods[0] = {"d", "1", now};
  EXPECT_THAT(run(25min, first_at({3, kGi})), IsEmpty());
  EXPECT_THAT(run(1h, [](size_t pod, double) { return Resources{pod == 0 ? 0.02 : 0.002, kGi}; }), IsEmpty());
}

TEST_F(Anomalies, ADailyCycleIsNeitherOutsideItsBandNorALeak) {
  run(kDay, daily);
  EXPECT_THAT(run(20 * kDay, daily), IsEmpty());
}

TEST_F(Anomalies, ThePeaksUsageIsAnAnomalyAtNight) {
  run(5 * kDay, daily);
  EXPECT_THAT(run(1h, all_at({3, kGi})),
              ElementsAre(HasSubstr("its pods use 9 CPU in all, where 2.1 to 4.35 is expected")));
}

TEST_F(Anomalies, ANewLevelIsToldOnceAndThenLearned) {
  run(5 * kDay, all_at(kSteady));
  EXPECT_THAT(run(10 * kDay, all_at({0.1, kGi})), ElementsAre(HasSubstr("use 300m CPU in all")));
  EXPECT_THAT(detector.present(), IsEmpty());
}

TEST_F(Anomalies, TheBandWaitsForHistoryAndForEveryPodsUsage) {
  run(30h, all_at(kSteady));
  EXPECT_THAT(run(1h, all_at({1.6, kGi})), IsEmpty());
  run(12 * kDay, all_at(kSteady));
  EXPECT_THAT(run(1h, all_at({0.1, kGi}), /*whole=*/false), IsEmpty());
  now += 30 * kDay;
  EXPECT_THAT(run(1h, all_at({0.1, kGi})), IsEmpty());
}

TEST_F(Anomalies, ALeakShowsThroughGarbage) {
  const auto leaking = [](size_t, double hours) {
    return Resources{1, kGi * (1 + (hours / 20) + std::fmod(hours * 2 + 0.001, 1))};
  };
  EXPECT_THAT(
      run(8h, leaking),
      ElementsAre(
          "the memory of pod a has only grown for 5h, from 1Gi to 1.25Gi (the worst of 3 such pods)"));
}

TEST_F(Anomalies, ASlowLeakShowsOverDays) {
  const auto leaking = [](size_t, double hours) { return Resources{1, kGi * (1 + (hours / 400))}; };
  EXPECT_THAT(run(4 * kDay, leaking), Contains(HasSubstr("has only grown for 2d12h")));
}

TEST_F(Anomalies, ACacheThatFillsAndASingleStepAreNotLeaks) {
  EXPECT_THAT(run(kDay, [](size_t, double hours) { return Resources{1, kGi * (2 - std::exp(-hours / 2))}; }),
              IsEmpty());
  EXPECT_THAT(run(12h, all_at({1, 2.5 * kGi})), IsEmpty());
}

}  // namespace
}  // namespace headroom::insight
