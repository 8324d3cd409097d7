#include <list>
#include <memory>

#include <gmock/gmock.h>

#include "history/workload_archive.h"
#include "history/workload_format.h"
#include "insight/anomalies/detector.h"
#include "tests/support/memory_storage.h"
#include "tests/support/must.h"
#include "tests/support/usage_rig.h"
#include "tests/support/wrong_clock.h"

namespace headroom::history {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

const kube::WorkloadId kWeb{"shop", "Deployment", "web"};

// The poller goes on by the true time, so only the history sees a wrong clock.
class StoredWorkloads : public testing::Test, public test::UsageRig {
 protected:
  struct Clock final : Loop {
    explicit Clock(Loop& truth) : inner(truth) {}
    Time now() const override { return inner.now() + error; }
    Duration uptime() const override { return inner.uptime(); }
    void post(Task task) override { inner.post(std::move(task)); }
    void post_after(Duration /*delay*/, Task task) override { inner.post(std::move(task)); }

    Loop& inner;
    Duration error{};
  };

  // Observers of the usage poller cannot leave, so earlier processes run on as standbys.
  struct Process {
    explicit Process(StoredWorkloads& rig)
        : history(rig.clock, rig.cluster, rig.poller, true),
          archive({rig.clock,
                   rig.poller,
                   history,
                   [&rig, this] { return rig.leading && (rig.leader == nullptr || rig.leader == this); },
                   "headroom",
                   rig.secrets.storage(),
                   {},
                   rig.prometheus}) {
      rig.poller.observe(
          [&rig, this] { anomalies.observe(rig.cluster, rig.poller, history, rig.clock.now()); });
    }

    WorkloadHistory history;
    WorkloadArchive archive;
    insight::AnomalyDetector anomalies;
  };

  StoredWorkloads() { add_pod("web-1", "a", "cpu: 4", {2, 1e9}); }

  Process& start() {
    leader = nullptr;
    leader = &processes.emplace_back(*this);
    loop.run_for(1min);
    return *leader;
  }

  void have_prometheus() {
    prometheus = [this](const kube::WorkloadId& id, Time from, const Callback<WorkloadSeries>& done) {
      asked.push_back(id.name);
      if (id.name == "broken") return done(fail("too many samples"));
      WorkloadSeries past;
      for (Time time = from; time < loop.now(); time += 1min)
        past.record(time, {.used = Resources{2, 1e9}, .measured = 1, .wants_peaks = true});
      done(past);
    };
  }

  Series chart(Duration span = 24h) const {
    return leader->history.chart(kWeb, WorkloadSeries::Curve::CpuUsed, span);
  }

  void expect_warm() {
    ASSERT_THAT(chart(), testing::Not(IsEmpty()));
    EXPECT_LE(chart().front().time, loop.now() - 23h);
    EXPECT_EQ(chart().front().value, 2);
    usage["web-1"].cpu = 6;
    loop.run_for(35min);
    ASSERT_THAT(leader->anomalies.present(), SizeIs(1));
    const insight::Anomaly& anomaly = leader->anomalies.present()[0];
    EXPECT_EQ(kube::WorkloadId::of(anomaly.ns, anomaly.workload), kWeb);
    EXPECT_THAT(anomaly.message, testing::HasSubstr("use 6 CPU in all, where 1.39 to 2.86"));
  }

  std::vector<StoredWorkload> stored(int part = 0) const {
    return test::must(
        decode_workloads(secrets.objects.at(fmt::format("headroom-history-{}", part)).bytes, loop.now()));
  }

  Clock clock{loop};
  bool leading = true;
  test::MemoryStorage<Blob> secrets;
  decltype(WorkloadArchive::World::load_past) prometheus;
  std::vector<std::string> asked;
  std::list<Process> processes;
  Process* leader = nullptr;
};

TEST_F(StoredWorkloads, ChartsAndAnomaliesAreWarmAfterARestart) {
  start();
  loop.run_for(4 * 24h);
  EXPECT_LE(secrets.writes, 4 * 96);
  start();
  expect_warm();
}

TEST_F(StoredWorkloads, ChartsAndAnomaliesAreWarmAtOnceWithPrometheusWhichIsNotAskedAgain) {
  have_prometheus();
  start();
  expect_warm();
  start();
  loop.run_for(1h);
  EXPECT_THAT(asked, ElementsAre("web"));
}

TEST_F(StoredWorkloads, AWorkloadThatPrometheusCannotGiveHoldsUpNoOther) {
  add_pod("broken-1", "a", "cpu: 1", {1, 1e9});
  have_prometheus();
  start();
  loop.run_for(1h);
  EXPECT_LE(chart().front().time, loop.now() - 23h);
  EXPECT_THAT(asked, testing::Contains("broken").Times(testing::AllOf(testing::Gt(1), testing::Lt(15))));
}

TEST_F(StoredWorkloads, AJumpOfTheClockLeavesNoMarkAndOneThatLastsIsFollowed) {
  start();
  for (const test::Excursion& excursion : test::excursions(1min)) {
    clock.error = excursion.error;
    loop.run_for(excursion.length);
    EXPECT_LE(std::chrono::abs(chart().back().time - clock.now()), 1min) << excursion;
    clock.error = {};
    loop.run_for(1min);
  }
  const Series pods = leader->history.find(kWeb)->points(WorkloadSeries::Curve::Pods);
  for (size_t i = 0; i < pods.size(); ++i)
    EXPECT_EQ(pods[i], (Point{test::kNow + (static_cast<int>(i) * 15min), 1}));
  EXPECT_GE(pods.back().time, loop.now() - 15min);
  clock.error = 8h;
  loop.run_for(61min);
  EXPECT_EQ(leader->history.now(), clock.now());
}

TEST_F(StoredWorkloads, AProcessWhoseClockIsYearsOffErasesNothing) {
  start();
  loop.run_for(12h);
  for (const Duration error : {730 * 24h, -730 * 24h}) {
    clock.error = error;
    start();
    loop.run_for(20min);
  }
  clock.error = {};
  start();
  EXPECT_GE(chart().size(), 12 * 4);
  EXPECT_LE(chart().front().time, test::kNow + 15min);
}

TEST_F(StoredWorkloads, AWorkloadWithNoPodsOutlastsAClockThatJumpsAheadButNotThreeDaysWithRestarts) {
  start();
  cluster.pods.erase({"shop", "web-1"});
  clock.error = 365 * 24h;
  loop.run_for(40h);
  ASSERT_THAT(stored(), SizeIs(1));
  start();
  loop.run_for(31h);
  EXPECT_THAT(stored(), SizeIs(1));
  loop.run_for(2h);
  EXPECT_THAT(stored(), IsEmpty());
}

TEST_F(StoredWorkloads, FinishedJobsAndPodsMakeRoomAndAWorkloadAtZeroReplicasStays) {
  WorkloadHistory history(clock, cluster, poller, /*keeps_peaks=*/false);
  loop.run_for(25h);
  cluster.pods.erase({"shop", "web-1"});
  WorkloadSeries brief;
  brief.record(loop.now(), {.used = Resources{2, 1e9}, .measured = 1, .wants_peaks = true});
  history.fill({"ci", "Pod", "runner"}, brief);
  for (int i = 0; history.entries().size() < WorkloadHistory::kMostWorkloads; ++i)
    history.fill({"ci", "Job", std::to_string(i)}, {});
  loop.run_for(1min);
  EXPECT_NE(history.find(kWeb), nullptr);
  EXPECT_EQ(history.entries().size(), 1);
}

TEST_F(StoredWorkloads, ACustomKindWithABuiltInNameGetsThePeaksThatTheReleaseStored) {
  add_pod("db-0", "a", "cpu: 4", {2, 1e9});
  kube::Pod pod = *cluster.pods.find({"shop", "db-0"});
  pod.meta.controller = kube::Reference{"apps.kruise.io/v1beta1", "StatefulSet", "db"};
  cluster.pods.put(std::move(pod));
  WorkloadHistory& history = start().history;
  const Time yesterday = loop.now() - 24h;
  WorkloadSeries legacy;
  legacy.fill(WorkloadSeries::Curve::PeakCpu, {{yesterday, 8}}, loop.now());
  history.fill({"shop", "StatefulSet", "db"}, legacy);
  loop.run_for(1min);
  const WorkloadSeries* series = history.find({"shop", "StatefulSet", "db", "apps.kruise.io"});
  ASSERT_NE(series, nullptr);
  EXPECT_EQ(series->at(WorkloadSeries::Curve::PeakCpu, yesterday), 8);
  EXPECT_EQ(history.find({"shop", "StatefulSet", "db"}), nullptr);
}

TEST_F(StoredWorkloads, ManyWorkloadsTakeSeveralPartsAndAllComeBack) {
  for (int i = 0; i < 249; ++i) add_pod(fmt::format("app{}-1", i), "a", "cpu: 1", {1, 1e9});
  start();
  loop.run_for(17min);
  ASSERT_THAT(secrets.objects, SizeIs(3));
  EXPECT_THAT(stored(0), SizeIs(100));
  EXPECT_THAT(stored(2), SizeIs(50));
  for (const kube::PodPtr& pod : cluster.pods.all_in("shop")) cluster.pods.erase(pod->meta.key);
  EXPECT_THAT(start().history.entries(), SizeIs(250));
}

TEST_F(StoredWorkloads, ANewerPartIsLeftAloneAndADamagedOneReplaced) {
  secrets.put("headroom-history-0", {.bytes = Envelope{"HRS", 2}.seal("new")});
  start();
  loop.run_for(1h);
  EXPECT_EQ(secrets.writes, 0);
  secrets.put("headroom-history-0", {.bytes = "junk"});
  loop.run_for(15min);
  EXPECT_THAT(stored(), SizeIs(1));
}

TEST_F(StoredWorkloads, ADamagedPartKeepsWhatCanBeRead) {
  WorkloadSeries other;
  other.record(loop.now(), {.pods = 1});
  const std::string content = "junk" + encode_workload({"shop", "Job", "db"}, {}, other);
  secrets.put("headroom-history-0", {.bytes = kWorkloadsEnvelope.seal(content)});
  start();
  loop.run_for(16min);
  EXPECT_THAT(stored(), SizeIs(2));
}

TEST_F(StoredWorkloads, NothingIsWrittenByAStandbyOrOverWhatCouldNotBeRead) {
  leading = false;
  start();
  loop.run_for(1h);
  leading = true;
  secrets.read_error = {"timed out"};
  loop.run_for(1h);
  EXPECT_EQ(secrets.writes, 0);
  secrets.read_error.reset();
  loop.run_for(16min);
  EXPECT_THAT(stored(), SizeIs(1));
}

TEST_F(StoredWorkloads, ALeaderThatStopsSavesOnlyIfThatIsWorthIt) {
  const WorkloadArchive& archive = start().archive;
  loop.run_for(20min);
  FinalSaves saves;
  archive.add_final_saves(saves);
  EXPECT_EQ(saves.waiting(), 1);
  leading = false;
  const int writes = secrets.writes;
  saves.start_more();
  EXPECT_EQ(saves.under_way(), 0);
  EXPECT_EQ(secrets.writes, writes + 1);
  leading = true;
  archive.add_final_saves(saves);
  EXPECT_EQ(saves.waiting(), 0);
}

TEST_F(StoredWorkloads, AStandbyThatStopsSavesNothing) {
  leading = false;
  const WorkloadArchive& archive = start().archive;
  loop.run_for(5min);
  FinalSaves saves;
  archive.add_final_saves(saves);
  EXPECT_EQ(saves.waiting(), 0);
}

TEST(FinalSaves, StartWithTheStalestAndAFewAtOnce) {
  FinalSaves saves;
  std::vector<int> started;
  std::vector<std::pair<Handle, Handle>> under_way;
  for (int minutes = 1; minutes <= 100; ++minutes) {
    saves.add(minutes * 1min, [&, minutes](const Handle& handle) {
      started.push_back(minutes);
      under_way.emplace_back(handle, handle);
    });
  }
  saves.start_more();
  saves.start_more();
  EXPECT_THAT(started, SizeIs(FinalSaves::kAtOnce));
  EXPECT_EQ(started.at(0), 100);
  under_way.pop_back();
  saves.start_more();
  EXPECT_THAT(started, SizeIs(FinalSaves::kAtOnce + 1));
}

TEST_F(StoredWorkloads, ASaveMergesWhatAnotherWroteAndOutlivesADeletion) {
  start();
  loop.run_for(20min);
  WorkloadSeries other;
  other.record(loop.now(), {.pods = 1});
  secrets.put("headroom-history-0",
              {.bytes = kWorkloadsEnvelope.seal(encode_workload({"shop", "Job", "db"}, {}, other))});
  loop.run_for(15min);
  EXPECT_THAT(stored(), SizeIs(2));
  secrets.objects.clear();
  loop.run_for(15min);
  EXPECT_THAT(stored(), SizeIs(2));
}

TEST_F(StoredWorkloads, WithoutTheRightToSaveItGoesOnFromMemory) {
  secrets.write_error = {"forbidden", http::kForbidden};
  start();
  loop.run_for(2h);
  EXPECT_LE(chart().front().time, test::kNow + 15min);
  EXPECT_LE(secrets.writes, 8);
}

}  // namespace
}  // namespace headroom::history
