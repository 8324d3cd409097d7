#include <algorithm>

#include <gmock/gmock.h>

#include "base/async/virtual_loop.h"
#include "base/files.h"
#include "base/text/text.h"
#include "colocation/config.h"
#include "forecast/stored_format.h"
#include "history/workload_archive.h"
#include "history/workload_format.h"
#include "hpa/prediction/demand_forecaster.h"
#include "hpa/scale_history_tracker.h"
#include "insight/capacity/history.h"
#include "kube/cluster.h"
#include "kube/serving/keyring.h"
#include "metrics-adapter/usage_poller.h"
#include "tests/support/memory_storage.h"
#include "tests/support/must.h"
#include "tests/support/scratch.h"
#include "tests/support/usage_rig.h"
#include "vpa/recommender/advice.h"
#include "vpa/usage/usage_tracker.h"

namespace headroom::history {
namespace {

using test::must;
using testing::IsEmpty;
using testing::SizeIs;

// The day on which the release wrote them.
constexpr Time kReleaseDay{std::chrono::sys_days(std::chrono::year(2026) / 12 / 31)};
constexpr Time kWritten = kReleaseDay + 11h + 40min;

template <class Decode>
auto released(const std::string& name, Decode decode) {
  return must(
      decode_json(must(read_file(test::project_path("tests/fixtures/released/" + name + ".json"))), decode));
}

// A week at 0.4 cores, but for 1.6 from 09:00 to 10:00.
void expect_the_generated_week(const Series& points, double tolerance) {
  EXPECT_GE(points.size(), (7 * 96) - 1);
  for (const auto& [time, value] : points) {
    const bool busy = (time - kReleaseDay + (8 * 24h)) % 24h / 1h == 9;
    if (time < kWritten - 15min) EXPECT_NEAR(value, busy ? 1.6 : 0.4, tolerance) << format_time(time);
  }
}

TEST(Released, AnAutoscalerOpensWithItsStatusAndRecentScales) {
  const kube::Autoscaler autoscaler = released("autoscaler", [](JsonView json) {
    return kube::decode_autoscaler(json, kube::AutoscalerKind::Autoscaler);
  });
  EXPECT_EQ(autoscaler.spec_error, "");
  EXPECT_EQ(autoscaler.spec.target.name, "web35");
  EXPECT_EQ(hpa::longest_policy_period(autoscaler.spec), 10min);
  EXPECT_EQ(autoscaler.status.desired_replicas, 4);
  EXPECT_THAT(autoscaler.status.conditions, SizeIs(5));
  const hpa::Journal journal = must(hpa::read_journal(autoscaler));
  ASSERT_THAT(journal.changes, SizeIs(1));
  EXPECT_EQ(journal.changes[0].from, 2);
  EXPECT_EQ(journal.changes[0].to, 4);
  EXPECT_EQ(journal.changes[0].time, kReleaseDay + 11h + 37min + 36s + 782153us);
}

TEST(Released, AWorkloadsLoadHistoryOpens) {
  const kube::LoadHistory stored = released("load-history", kube::decode_load_history);
  EXPECT_FALSE(is_from_newer_version(stored));
  hpa::DemandForecaster restored;
  EXPECT_THAT(restored.restore(stored), IsEmpty());
  const kube::LoadHistory again = restored.save(kWritten);
  EXPECT_THAT(again.startups, testing::ElementsAre(84s, 91s, 0s, 0s));
  expect_the_generated_week(must(forecast::decode(again.series.at("cpu"))), 0.002);
}

TEST(Released, TheClustersLoadHistoryOpens) {
  const insight::NodeGroupHistory cluster =
      insight::restore_history(released("cluster-history", kube::decode_load_history)).at({});
  expect_the_generated_week(cluster.cpu.used, 0.002);
  EXPECT_EQ(cluster.cpu.allocatable.at(0).value, 16);
  EXPECT_EQ(cluster.memory.requested.at(0).value, 512 * kMebibyte);
}

TEST(Released, AUsageHistoryOpens) {
  const kube::UsageHistory stored = released("usage-history", kube::decode_usage_history);
  EXPECT_EQ(stored.workload, "Deployment/worker");
  kube::Cluster cluster;
  vpa::UsageTracker restored(cluster.nodes);
  EXPECT_THAT(restored.restore(stored, kWritten), IsEmpty());
  const vpa::UsageStats& usage = restored.usage().at("main");
  EXPECT_GE(usage.observed(Resource::Cpu), 7 * 24h);
  EXPECT_NEAR(vpa::advise(usage).cpu.value().request, 0.218, 0.01);
  EXPECT_NEAR(vpa::advise(usage).memory.value().request / kMebibyte, 915, 20);
}

TEST(Released, AVpasRationaleOpens) {
  const kube::VerticalAutoscaler vpa = released("vpa", kube::decode_vertical_autoscaler);
  EXPECT_EQ(vpa.status.recommendation.at("main").target.list().at("memory").binary_text(), "915Mi");
  const kube::ContainerRationale rationale = vpa.rationale.unpack().at("main");
  EXPECT_EQ(rationale.confidence, 0.89);
  EXPECT_EQ(rationale.limits.at("memory").binary_text(), "1190Mi");
  EXPECT_THAT(rationale.reasons.at("cpu"), testing::StartsWith("use is usually 216m"));
}

TEST(Released, TheServingCertificatesStayInUse) {
  const kube::Keyring keyring = released("tls-secret", kube::decode_keyring);
  EXPECT_THAT(keyring.current.certificate, testing::StartsWith("-----BEGIN CERTIFICATE"));
  EXPECT_FALSE(must(kube::rotate(keyring, {"kube-system", "headroom"}, 30 * 24h, kWritten)));
}

TEST(Released, ColocationsLastGoodConfigurationStaysInForce) {
  colocation::ConfigSource source{{"kube-system", colocation::kConfigName}};
  source.written.put({{source.key}, fail("a bad edit")});
  source.last_good.put(released("colocation-last-good", colocation::decode_config_object));
  const colocation::Config config = source.in_force(std::nullopt).value();
  EXPECT_TRUE(config.enabled);
  EXPECT_DOUBLE_EQ(config.eviction_threshold.memory, 0.88);
  EXPECT_EQ(config.online_defaults.requests.at("cpu").text(), "250m");
}

// A process that starts then, with no pods, and runs until it has saved.
std::vector<StoredWorkload> saved_after_upgrade(Time start) {
  struct : metrics::UsageSource {
    void pod_usage(const metrics::PodScope& /*pods*/,
                   Callback<metrics::ByPod<metrics::Usage>> /*done*/) override {}
  } source;
  test::MemoryStorage<Blob> config_maps;
  test::MemoryStorage<Blob> secrets;
  config_maps.put("headroom-colocation-history-0", released("colocation-history", [](JsonView json) {
                    return Blob{.bytes = must(base64_decode(json["binaryData"]["patterns"].view()))};
                  }));
  VirtualLoop loop(start);
  const kube::Cluster cluster;
  metrics::UsagePoller poller(loop, cluster, source);
  WorkloadHistory history(loop, cluster, poller, /*keeps_peaks=*/true);
  WorkloadArchive archive(
      {loop, poller, history, [] { return true; }, "kube-system", secrets.storage(), config_maps.storage()});
  loop.run_for(16min);
  EXPECT_EQ(config_maps.writes, 0);
  if (secrets.objects.empty()) return {};
  return must(decode_workloads(secrets.objects.at("headroom-history-0").bytes, loop.now()));
}

TEST(Released, ColocationsHistoryMovesIntoTheWorkloadsSeriesUntilItIsAWeekOld) {
  const std::vector<StoredWorkload> workloads = saved_after_upgrade(kWritten);
  ASSERT_THAT(workloads, SizeIs(1));
  EXPECT_EQ(workloads[0].id.text(), "shop/Deployment/web35");
  expect_the_generated_week(workloads[0].series.points(WorkloadSeries::Curve::PeakCpu), 0.005);
  EXPECT_NEAR(workloads[0].series.at(WorkloadSeries::Curve::PeakMemory, kWritten - (6 * 24h)) / kMebibyte,
              128, 1);
  EXPECT_THAT(saved_after_upgrade(kWritten + (8 * 24h)), IsEmpty());
}

// Peaks under an id that the release gave and today's workloads do not have.
class ReleasedIds : public testing::Test, public test::UsageRig {
 protected:
  void add_owned_pod(const std::string& name, const kube::Reference& owner, Resources use) {
    add_pod(name, "a", "cpu: 1", use);
    kube::Pod pod = *cluster.pods.find({"shop", name});
    pod.meta.controller = owner;
    cluster.pods.put(std::move(pod));
  }

  // As decode_legacy_colocation() gives it: peaks alone.
  void load(const kube::WorkloadId& id) {
    WorkloadSeries week;
    week.fill(WorkloadSeries::Curve::PeakCpu, {{yesterday, 4}}, loop.now());
    week.fill(WorkloadSeries::Curve::PeakMemory, {{yesterday, 8e9}}, loop.now());
    history.fill(id, week);
    loop.run_for(2min);
  }

  void expect_peak(const kube::WorkloadId& id, Resources peak) const {
    const WorkloadSeries* series = history.find(id);
    ASSERT_NE(series, nullptr) << id.text();
    EXPECT_NEAR(series->at(WorkloadSeries::Curve::PeakCpu, yesterday), peak.cpu, peak.cpu / 100);
    EXPECT_NEAR(series->at(WorkloadSeries::Curve::PeakMemory, yesterday), peak.memory, peak.memory / 100);
  }

  const Time yesterday = std::chrono::floor<std::chrono::hours>(loop.now() - 24h);
  WorkloadHistory history{loop, cluster, poller, /*keeps_peaks=*/true};
};

TEST_F(ReleasedIds, ANodesPeaksAreSharedAmongItsStaticPodsByTheirUsage) {
  add_owned_pod("apiserver-a", {"v1", "Node", "a"}, {1.5, 1e9});
  add_owned_pod("etcd-a", {"v1", "Node", "a"}, {0.5, 1e9});
  load({"shop", "Node", "a"});
  expect_peak({"shop", "Pod", "apiserver-a"}, {3, 4e9});
  expect_peak({"shop", "Pod", "etcd-a"}, {1, 4e9});
  EXPECT_EQ(history.find({"shop", "Node", "a"}), nullptr);
}

TEST_F(ReleasedIds, ACustomKindWithABuiltInKindsNameKeepsItsPeaks) {
  add_owned_pod("db-0", {"apps.kruise.io/v1beta1", "StatefulSet", "db"}, {1, 1e9});
  load({"shop", "StatefulSet", "db"});
  expect_peak({"shop", "StatefulSet", "db", "apps.kruise.io"}, {4, 8e9});
  EXPECT_EQ(history.find({"shop", "StatefulSet", "db"}), nullptr);
}

}  // namespace
}  // namespace headroom::history
