#include "colocation/upkeep/upkeep.h"

#include <gmock/gmock.h>

#include "colocation/upkeep/plans.h"
#include "colocation/webhook/admission.h"
#include "tests/support/usage_rig.h"

namespace headroom::colocation {
namespace {

// It notes each call, and stores only the PriorityClasses.
class LendingUpkeep : public testing::Test, public test::UsageRig, public ObjectActions {
 protected:
  void note(std::string call, const Callback<>& done) {
    calls.push_back(std::move(call));
    done({});
  }

  void publish(const kube::Node& /*node*/, std::optional<Resources> /*lent*/, Callback<> done) override {
    note("publish", done);
  }
  void evict(const kube::Pod& /*pod*/, Callback<> done) override { note("evict", done); }
  void fall_back(const Fallback& fallback, Callback<> done) override {
    note("rescue " + fallback.pod->meta.key.name, done);
  }
  void create_class(const kube::PriorityClass& made, Callback<> done) override {
    cluster.priority_classes.put(made);
    note("create " + made.meta.key.name, done);
  }
  void create_placeholder(const Placeholder& placeholder, const Config& /*config*/,
                          const kube::ObjectMeta& /*config_map*/, Callback<> done) override {
    note("stand in for " + placeholder.example->meta.key.name, done);
  }
  void copy_config(const ConfigObject& config_map, Callback<> done) override {
    note("copy " + config_map.data, done);
  }
  void remove(const kube::ApiResource& /*kind*/, const kube::ObjectMeta& object, Callback<> done) override {
    cluster.priority_classes.erase(object.key);
    note("remove " + object.key.name, done);
  }

  std::vector<std::string> calls_in(const Config& config, Duration span) {
    upkeep.configure(config);
    upkeep.sync_soon();
    loop.run_for(span);
    return std::exchange(calls, {});
  }

  std::vector<std::string> calls;
  bool leading = true;
  Telemetry telemetry;
  placement::Planner planner{cluster};
  history::WorkloadHistory history{loop, cluster, poller, false};
  ConfigSource source{{"headroom", kConfigName}};
  Upkeep upkeep{
      {loop, cluster, planner, poller, history, *this, events, telemetry, [this] { return leading; }},
      *this,
      source};
};

TEST_F(LendingUpkeep, AClassIsMadeAtOnceAndGoesOnlyWhenEveryWebhookKnows) {
  EXPECT_THAT(calls_in({.enabled = true}, 1min), testing::Contains("create headroom-offline"));
  EXPECT_THAT(calls_in({}, 2s), testing::IsEmpty());
  EXPECT_THAT(calls_in({}, 2s), testing::Contains("remove headroom-offline"));
}

TEST_F(LendingUpkeep, OnlyTheLeaderCopiesTheConfiguration) {
  source.written.put({{source.key}, Config(), "good"});
  leading = false;
  EXPECT_THAT(calls_in({}, 1min), testing::IsEmpty());
  leading = true;
  EXPECT_THAT(calls_in({}, 1s), testing::Contains("copy good"));
}

TEST_F(LendingUpkeep, ABorrowerThatWaitsInVainIsRescuedOnlyAfterAPause) {
  add_pod("job-1", "", "cpu: 1, memory: 1Gi", {}, "headroom.dev/class: offline");
  kube::Pod borrower = *cluster.pods.find({"shop", "job-1"});
  borrower.shape = on_lent_capacity(*borrower.shape);
  cluster.pods.put(borrower);
  cluster.pause = std::make_shared<kube::Pause>();
  EXPECT_THAT(calls_in({}, 2min), testing::IsEmpty());
  EXPECT_THAT(events.lines, testing::ElementsAre(testing::StartsWith("job-1 LendingPaused")));
  cluster.pause = nullptr;
  EXPECT_THAT(calls_in({}, 1s), testing::Contains("rescue job-1"));
}

}  // namespace
}  // namespace headroom::colocation
