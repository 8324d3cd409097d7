#include "vpa/usage/past_usage.h"

#include <atomic>

#include <gmock/gmock.h>

#include "metrics-adapter/prometheus/past/usage_reader.h"
#include "metrics-adapter/prometheus/provider.h"
#include "tests/support/recorded_past.h"
#include "tests/support/store_front.h"
#include "tests/support/units.h"

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kPod = "web-7d9c5b6f48-x2k4q";

class PastUsage : public testing::Test {
 protected:
  void own(const std::string& kind, const std::string& name, const std::string& owner_kind,
           const std::string& owner) {
    past.add(fmt::format("kube_{}_owner", kind),
             fmt::format(R"(namespace="shop",{}="{}",owner_kind="{}",owner_name="{}")",
                         kind == "job" ? "job_name" : kind, name, owner_kind, owner),
             past.steady(1, 2h, 110min));
  }

  void state(const std::string& metric, double value, Duration from, Duration to,
             const std::string& more = "") {
    past.add("kube_pod_container_" + metric, labels("shop", kPod) + more, past.steady(value, from, to));
  }
  void memory_limit(double mebibytes, Duration from, Duration to) {
    state("resource_limits", mebibytes * kMi, from, to, R"(,resource="memory")");
  }
  void last_state_is_a_kill(Duration from) {
    state("status_last_terminated_reason", 1, from, 0s, R"(,reason="OOMKilled")");
  }
  Time ago(Duration span) const { return past.steady(0, span, span).front().time; }

  metrics::Prometheus& prometheus() {
    if (!server_) server_.emplace(past.options());
    if (!front_) front_.emplace(server_->url(), quirks);
    if (!client_)
      client_.emplace(
          loop, metrics::PrometheusConfig{{.server = must(http::parse_url(front_->url(), "http"))}, scope});
    return client_.value();
  }
  void reconnect() { client_.reset(); }

  Result<vpa::LoadedPast> load(const std::string& kind = "Deployment", const std::string& name = "web",
                               const std::set<kube::Reference>& controllers = {}) {
    metrics::Prometheus& client = prometheus();
    const metrics::PastQuery query{
        "shop", {"", kind, name}, loop.now() - (14 * 24h), loop.now(), controllers};
    return wait_for<vpa::LoadedPast>(loop,
                                     [&](const auto& done) { vpa::load_past_usage(client, query, done); });
  }

  vpa::UsageStats usage() { return must(load()).usage.at("app").usage; }

  // Each pod of these tests uses a power of two, so the total says which were counted.
  double cores_of(const std::string& kind, const std::string& name,
                  const std::set<kube::Reference>& controllers = {}) {
    const vpa::LoadedPast loaded = must(load(kind, name, controllers));
    notes = loaded.notes;
    return loaded.usage.empty() ? 0 : std::round(loaded.usage.at("app").totals.cpu.at(10).amount);
  }

  RecordedPast past;
  StoreFront::Quirks quirks;
  std::string scope;
  metrics::Notes notes;
  RealLoop loop;

 private:
  std::optional<RealPrometheus> server_;
  std::optional<StoreFront> front_;
  std::optional<metrics::Prometheus> client_;
};

TEST_F(PastUsage, SeesABurstWhateverItsPhase) {
  past.scrape_interval = 30s;
  Series rate = past.steady(0.02, 26h);
  for (Point& point : rate) point.value = (point.time.time_since_epoch() - 30s) % 5min < 2min ? 1 : 0.02;
  past.add("container_cpu_usage_seconds_total", labels("shop", kPod), accumulated(rate));
  const vpa::ContainerPast got = must(load()).usage.at("app");
  double sum = 0;
  for (const vpa::Total& total : got.totals.cpu) sum += total.amount;
  EXPECT_NEAR(sum / static_cast<double>(got.totals.cpu.size()), 0.412, 0.005);
  EXPECT_NEAR(got.usage.percentile(Resource::Cpu, 0.95), 1, 0.06);
}

TEST_F(PastUsage, KeepsThePeakOfAStartThatIsShorterThanAMinute) {
  past.scrape_interval = 15s;
  Series rate = past.steady(0.02, 3h);
  rate[1].value = 1.8;
  past.add("container_cpu_usage_seconds_total", labels("shop", kPod), accumulated(rate));
  EXPECT_NEAR(usage().usual_start_peak(Resource::Cpu), 1.8, 0.01);
}

TEST_F(PastUsage, ThrottledUseCountsAsMore) {
  past.use(labels("shop", kPod), 0.3, kMi, 3h);
  past.size("kube_pod_container_resource_limits", labels("shop", kPod), 0.5, 500 * kMi);
  past.add("container_cpu_cfs_periods_total", labels("shop", kPod), accumulated(past.steady(10, 3h)));
  past.add("container_cpu_cfs_throttled_periods_total", labels("shop", kPod),
           accumulated(past.steady(5, 3h)));
  const vpa::UsageStats got = usage();
  EXPECT_NEAR(got.peak(Resource::Cpu), 0.6, 0.01);
  EXPECT_EQ(got.throttling_limit(), 0.5);
}

TEST_F(PastUsage, APodCountsOnlyWhileItLived) {
  for (int hour = 1; hour <= 4; ++hour)
    past.use(labels("shop", fmt::format("web-7d9c5b6f4{}-x2k4q", hour + 4)), 2, 100 * kMi, hour * 1h,
             (hour - 1) * 1h);
  const vpa::ContainerPast got = must(load()).usage.at("app");
  EXPECT_GE(got.totals.cpu.size(), 238);
  for (const vpa::Total& total : got.totals.cpu) ASSERT_NEAR(total.amount, 2, 1e-3);
  for (const vpa::Total& total : got.totals.memory) ASSERT_NEAR(total.amount, 100 * kMi, kMi);
  for (const vpa::Total& total : got.totals.memory) ASSERT_EQ(total.replicas, 1);
}

TEST_F(PastUsage, PodsBelongToTheirRecordedOwnersThroughAnyChain) {
  double cores = 1;
  const auto run = [&](const std::string& pod, const std::string& kind, const std::string& owner) {
    past.use(labels("shop", pod), std::exchange(cores, 2 * cores), kMi, 2h);
    own("pod", pod, kind, owner);
  };
  run(kPod, "ReplicaSet", "web-7d9c5b6f48");
  own("replicaset", "web-7d9c5b6f48", "Deployment", "web");
  run("adopted", "ReplicaSet", "legacy");
  own("replicaset", "legacy", "Deployment", "web");
  run("web-66d4b5c7f9-x2k4q", "ReplicaSet", "web-66d4b5c7f9");
  own("replicaset", "web-66d4b5c7f9", "Rollout", "web");
  run("web-29455557-b7xqz", "Job", "web-29455557");
  own("job", "web-29455557", "CronJob", "web");
  run("step-b7xqz", "Job", "step");
  own("job", "step", "Job", "web-29455557");
  run("web-2-b7xqz", "Job", "web-2");
  own("job", "web-2", "<none>", "<none>");
  run("web-3-b7xqz", "ReplicationController", "web-3");
  own("replicationcontroller", "web-3", "DeploymentConfig", "web");
  run("broker-a", "PodSet", "kafka");
  run("web-5555555555-bbbbb", "", "");

  for (const auto& [kind, name, total] : {std::tuple("Deployment", "web", 1 + 2),
                                          {"Rollout", "web", 4},
                                          {"CronJob", "web", 8 + 16},
                                          {"Job", "web-2", 32},
                                          {"DeploymentConfig", "web", 64},
                                          {"PodSet", "kafka", 128},
                                          {"Pod", "web-5555555555-bbbbb", 256}}) {
    EXPECT_EQ(cores_of(kind, name), total) << kind;
    EXPECT_THAT(notes, IsEmpty()) << kind;
  }
}

TEST_F(PastUsage, NamesAreTheLastResortAndANoteSaysSo) {
  past.use(labels("shop", kPod), 1, kMi, 2h);
  past.use(labels("shop", "web-29455557-b7xqz"), 2, kMi, 2h);
  past.use(labels("shop", "web-2-b7xqz"), 4, kMi, 2h);
  past.use(labels("shop", "web-29455558-b7xqz"), 8, kMi, 2h);
  own("pod", "web-29455558-b7xqz", "Job", "web-29455558");
  EXPECT_EQ(cores_of("Deployment", "web"), 1);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("matched by name alone")));
  EXPECT_EQ(cores_of("CronJob", "web"), 2 + 8);
}

TEST_F(PastUsage, AnOperatorsResourceHasThePodsOfWhatItOwns) {
  past.use(labels("shop", "db-0"), 1, kMi, 2h);
  own("pod", "db-0", "StatefulSet", "db");
  for (const std::string hash : {"7d9c5b6f48", "66d4b5c7f9"}) {
    past.use(labels("shop", "pool-" + hash + "-x2k4q"), 2, kMi, 2h);
    own("pod", "pool-" + hash + "-x2k4q", "ReplicaSet", "pool-" + hash);
    own("replicaset", "pool-" + hash, "Deployment", "pool");
  }
  EXPECT_EQ(cores_of("Database", "db"), 1);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("matched by name alone")));
  EXPECT_EQ(cores_of("Pooler", "main", {{"", "ReplicaSet", "pool-7d9c5b6f48"}}), 4);
}

TEST_F(PastUsage, ManyPodsWithNamesOfTheirOwnAreAllFound) {
  for (int i = 0; i < 100; ++i) {
    past.use(labels("shop", fmt::format("worker-{}", i)), 1, kMi, 20min);
    own("pod", fmt::format("worker-{}", i), i % 2 == 0 ? "Fleet" : "Other", "main");
  }
  EXPECT_EQ(cores_of("Fleet", "main"), 50);
}

TEST_F(PastUsage, AKillIsDatedByItsTimestamp) {
  past.use(labels("shop", kPod), 0.1, 190 * kMi);
  last_state_is_a_kill(26h);
  memory_limit(512, 26h, 0s);
  state("status_last_terminated_timestamp", to_seconds(ago(40 * 24h).time_since_epoch()), 26h, 5h);
  state("status_last_terminated_timestamp", to_seconds(ago(5h).time_since_epoch()), 299min, 0s);
  EXPECT_THAT(usage().oom_kills(), ElementsAre(vpa::Kill{ago(5h), 512 * kMi}));
}

TEST_F(PastUsage, AKillThatWasTheLastStateAllAlongHasNoDate) {
  past.use(labels("shop", kPod), 0.1, 190 * kMi);
  for (const auto& [from, to] : {std::pair(20h, 15h), {10h, 0h}}) {
    state("status_last_terminated_reason", 1, from, to, R"(,reason="OOMKilled")");
    state("status_restarts_total", 1, from, to);
  }
  EXPECT_THAT(usage().oom_kills(), IsEmpty());
}

TEST_F(PastUsage, AJobThatEndsInAKillHasOne) {
  past.use(labels("shop", kPod), 0.1, 190 * kMi, 3h, 2h);
  memory_limit(200, 3h, 0s);
  state("status_terminated_reason", 1, 119min, 0s, R"(,reason="OOMKilled")");
  const vpa::UsageStats got = usage();
  ASSERT_EQ(got.oom_kills().size(), 1);
  EXPECT_LT(std::chrono::abs(got.oom_kills()[0].time - ago(2h)), 3min);
  EXPECT_EQ(got.oom_kills()[0].bytes, 200 * kMi);
}

class CrashLoop : public PastUsage {
 protected:
  // It is killed every five minutes, and its limit is doubled after each kill.
  void SetUp() override {
    last_state_is_a_kill(55min);
    for (int kills = 0; kills <= 6; ++kills) {
      const Duration from = 60min - (kills * 5min);
      state("status_restarts_total", kills, from, from - 4min);
      memory_limit(48 << kills, from - 1min, from - 5min);
    }
  }
};

TEST_F(CrashLoop, KillsAreNoLargerThanTheLimitThatWasInForce) {
  past.use(labels("shop", kPod), 0.1, 47 * kMi, 1h);
  EXPECT_EQ(usage().oom_kills().at(0).bytes, 48 * kMi);
}

TEST_F(CrashLoop, UseAboveTheOldLimitShowsThatALargerOneWasInForce) {
  past.use(labels("shop", kPod), 0.1, 47 * kMi, 1h, 45min);
  past.add("container_memory_working_set_bytes", labels("shop", kPod), past.steady(180 * kMi, 44min));
  EXPECT_EQ(usage().oom_kills().at(0).bytes, 192 * kMi);
}

TEST_F(PastUsage, AFailedOptionalQueryCostsOnlyItsDetail) {
  past.use(labels("shop", kPod), 0.5, 300 * kMi);
  quirks.refuse = [](const std::string& query) {
    const bool fails = query.find("kube_") != std::string::npos || query.find("count") != std::string::npos;
    return fails ? std::optional(http::Response{500, {}, "broken"}) : std::nullopt;
  };
  const vpa::LoadedPast loaded = must(load());
  EXPECT_NEAR(loaded.usage.at("app").usage.peak(Resource::Cpu), 0.5, 0.01);
  EXPECT_GE(loaded.usage.at("app").totals.cpu.size(), (26 * 60) - 2);
  EXPECT_THAT(loaded.notes, Contains(AllOf(HasSubstr("OOM kills could not be read"), HasSubstr("broken"))));
}

TEST_F(PastUsage, AStoreThatLimitsSamplesOrRatesIsAskedForLessOrLater) {
  past.use(labels("shop", kPod), 0.5, 300 * kMi);
  quirks.refuse = [asked = 0](const std::string& query) mutable -> std::optional<http::Response> {
    if (!query.starts_with("container_cpu")) return std::nullopt;
    if (++asked == 1) return http::Response{http::kTooManyRequests};
    if (std::stoi(query.substr(query.rfind('[') + 1)) < 8 * 3600) return std::nullopt;
    return http::Response{422, {}, "too many samples"};
  };
  EXPECT_GE(must(load()).usage.at("app").totals.cpu.size(), (26 * 60) - 2);
}

TEST_F(PastUsage, SeveralClustersAreNeverMixed) {
  past.use(labels("shop", kPod) + R"(,cluster="prod")", 1, kMi, 3h);
  past.use(labels("shop", "web-7d9c5b6f48-bbbbb") + R"(,cluster="gone")", 2, kMi, 3h, 1h);
  EXPECT_THAT(error_of(load()), HasSubstr("--prometheus-selector=cluster=NAME"));
  scope = R"(cluster="prod")";
  reconnect();
  EXPECT_EQ(cores_of("Deployment", "web"), 1);
}

TEST_F(PastUsage, AnOutageOfPrometheusIsNoFallInALongStep) {
  Series counter = accumulated(past.steady(2, 6h));
  std::erase_if(counter,
                [&](const Point& point) { return point.time > ago(200min) && point.time < ago(160min); });
  past.add("container_cpu_usage_seconds_total", labels("shop", kPod), counter);
  metrics::Prometheus& client = prometheus();
  const metrics::PastQuery query{"shop", {"", "Deployment", "web"}, loop.now() - 5h, loop.now()};
  const metrics::Trace trace = must(wait_for<metrics::Trace>(
      loop, [&](const auto& done) { metrics::read_usage_trace(client, query, 1h, "cpu", "", done); }));
  EXPECT_GE(trace.points.size(), 4);
  for (const Point& point : trace.points) EXPECT_NEAR(point.value, 2, 1e-6);
}

TEST_F(PastUsage, AWorkloadOfManyReplicasIsReadInPartsWithNoSeam) {
  past.use(labels("shop", kPod), 2, kMi, 6h);
  // The count of samples in ten minutes is made that of 9,000 pods.
  quirks.rewrite = [](std::string& body) {
    for (size_t at = body.find(R"(,"10"])"); at != std::string::npos; at = body.find(R"(,"10"])", at))
      body.replace(at, 6, R"(,"9e4"])");
  };
  const auto parts = std::make_shared<std::atomic<int>>(0);
  quirks.refuse = [parts](const std::string& query) {
    *parts += query.starts_with("container_cpu") ? 1 : 0;
    return std::nullopt;
  };
  const vpa::ContainerPast got = must(load()).usage.at("app");
  EXPECT_GE(*parts, 6);
  EXPECT_GE(got.totals.cpu.size(), 358);
  for (const vpa::Total& total : got.totals.cpu) ASSERT_NEAR(total.amount, 2, 1e-6);
}

TEST_F(PastUsage, TheHistoryOfAPodMetricFollowsTheOwnersToo) {
  past.add("sessions", labels("shop", kPod), past.steady(3, 2h));
  past.add("sessions", labels("shop", "web-66d4b5c7f9-x2k4q"), past.steady(50, 2h));
  own("pod", "web-66d4b5c7f9-x2k4q", "ReplicaSet", "web-66d4b5c7f9");
  own("replicaset", "web-66d4b5c7f9", "Rollout", "web");
  const kube::Kinds kinds;
  metrics::PrometheusProvider provider(loop, prometheus(), kinds, std::nullopt);
  const Series total = must(wait_for<metrics::Trace>(loop, [&](const auto& done) {
                         provider.trace({"shop", {"", "Deployment", "web"}, loop.now() - 48h, loop.now()},
                                        {kube::MetricType::Pods, "sessions"}, 1min, done);
                       })).points;
  EXPECT_GE(total.size(), 119);
  for (const Point& point : total) ASSERT_EQ(point.value, 3);
}

}  // namespace
}  // namespace headroom::test
