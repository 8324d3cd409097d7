#include <algorithm>
#include <random>
#include <set>

#include <gmock/gmock.h>

#include "kube/cluster/indexes.h"
#include "kube/cluster/owners.h"
#include "tests/support/objects.h"

namespace headroom::kube {
namespace {

class Indexed : public testing::Test {
 protected:
  using Names = std::vector<std::string>;

  template <class Ptr>
  static Names names_of(const std::vector<Ptr>& objects) {
    Names names;
    for (const Ptr& object : objects) names.push_back(object->meta.key.name);
    return names;
  }

  void put_pod(const std::string& name, const Reference& controller) {
    cluster.pods.put({.meta = {.key = {"shop", name}, .controller = controller}});
  }

  void put_vpa(const std::string& name, Time created, UpdateMode mode) {
    cluster.vpas.put(
        {.meta = {.key = {"shop", name}, .created = created}, .spec = {.target = deployment, .mode = mode}});
  }

  Names pods_of(const Reference& workload) const {
    return names_of(cluster.by_workload.pods_of(WorkloadId::of("shop", workload)));
  }

  const Reference deployment{"apps/v1", "Deployment", "web"};
  const Reference set{"apps/v1", "ReplicaSet", "web-1"};
  Cluster cluster;
};

TEST_F(Indexed, AnOwnerThatArrivesAfterItsPodsGetsThemAndLosesThemWhenItOrphans) {
  put_pod("a", set);
  EXPECT_EQ(pods_of(deployment), Names());
  cluster.scales_of(set)->put({{.key = {"shop", set.name}, .controller = deployment}});
  EXPECT_EQ(pods_of(deployment), Names{"a"});
  cluster.scales_of(set)->put({{.key = {"shop", set.name}}});
  EXPECT_EQ(pods_of(deployment), Names());
  EXPECT_EQ(pods_of(set), Names{"a"});
}

TEST_F(Indexed, ACustomKindWithABuiltInNameIsAnotherWorkload) {
  const Reference stock{"apps/v1", "StatefulSet", "db"};
  const Reference custom{"apps.kruise.io/v1beta1", "StatefulSet", "db"};
  const WorkloadId named{"shop", "StatefulSet", "db"};
  put_pod("custom-0", custom);
  EXPECT_EQ(cluster.by_workload.with_group(named).group, "apps.kruise.io");
  put_pod("stock-0", stock);
  EXPECT_EQ(cluster.by_workload.with_group(named), named);
  EXPECT_EQ(pods_of(stock), Names{"stock-0"});
  EXPECT_EQ(pods_of(custom), Names{"custom-0"});
  EXPECT_EQ(pods_of({"", "StatefulSet", "db"}), Names{"stock-0"});
  EXPECT_EQ(WorkloadId::of("shop", custom).text(), "shop/StatefulSet/db");
}

TEST_F(Indexed, TheAutoscalerThatActsComesFirst) {
  cluster.autoscalers.put(
      {.kind = AutoscalerKind::Autoscaler, .meta = {{"shop", "adopted"}}, .spec = {.target = deployment}});
  cluster.hpas.put({.meta = {{"shop", "stock"}}, .spec = {.target = deployment}});
  put_vpa("a-off", Time(1s), UpdateMode::Off);
  put_vpa("b-newer", Time(3s), UpdateMode::Initial);
  put_vpa("c-older", Time(2s), UpdateMode::Initial);
  const WorkloadId web = WorkloadId::of("shop", deployment);
  EXPECT_EQ(names_of(cluster.by_workload.autoscalers_of(web).horizontal), (Names{"stock", "adopted"}));
  EXPECT_EQ(names_of(cluster.by_workload.autoscalers_of(web).vertical),
            (Names{"c-older", "b-newer", "a-off"}));

  for (const char* name : {"a-off", "b-newer", "c-older"}) cluster.vpas.erase({"shop", name});
  cluster.hpas.erase({"shop", "stock"});
  cluster.autoscalers.erase({"shop", "adopted"});
  EXPECT_TRUE(cluster.by_workload.autoscaled().empty());
}

TEST_F(Indexed, ItIsCurrentWhenOtherObserversAreTold) {
  std::vector<Names> seen;
  cluster.pods.observe(
      [&](const PodPtr& /*before*/, const PodPtr& /*after*/) { seen.push_back(pods_of(set)); });
  put_pod("a", set);
  put_pod("b", set);
  cluster.pods.erase({"shop", "a"});
  EXPECT_EQ(seen, (std::vector<Names>{{"a"}, {"a", "b"}, {"b"}}));
}

TEST_F(Indexed, TheNewestPodIsAnActiveOneIfThereIsAny) {
  const auto pod = [](const char* name, Time created, bool deleting) {
    return std::make_shared<const Pod>(
        Pod{.meta = {.key = {"shop", name}, .deleting = deleting, .created = created}});
  };
  EXPECT_EQ(newest_of({pod("b", Time(1s), false), pod("a", Time(1s), false), pod("c", Time(2s), true)})
                ->meta.key.name,
            "b");
  EXPECT_EQ(newest_of({pod("b", Time(1s), true), pod("a", Time(2s), true)})->meta.key.name, "a");
  EXPECT_EQ(newest_of({}), nullptr);
}

TEST_F(Indexed, ItAgreesWithAPlainScanThroughAnyChanges) {
  const std::vector<Reference> owners{deployment,
                                      set,
                                      {"apps/v1", "ReplicaSet", "web-2"},
                                      {"batch/v1", "Job", "j"},
                                      {"example.com/v1", "App", "top"},
                                      {"v1", "Node", "n"},
                                      {"v1", "Pod", "3"},
                                      {}};
  std::mt19937 random(1);
  const auto change = [&](auto& store, const std::string& name) {
    if (random() % 4 == 0) return store.erase({"shop", name});
    store.put({{.key = {"shop", name},
                .uid = std::to_string(random() % 2),
                .controller = owners[random() % owners.size()]}});
  };
  for (int step = 0; step < 3000; ++step) {
    change(cluster.pods, std::to_string(random() % 8));
    const Reference& changed = owners[random() % owners.size()];
    if (Store<Scale>* scales = cluster.scales_of(changed)) change(*scales, changed.name);
    if (changed.kind == "Job") change(cluster.jobs, changed.name);

    std::map<WorkloadId, std::vector<PodPtr>> all;
    std::map<Reference, Names> owned;
    for (const auto& [key, pod] : cluster.pods.all()) {
      all[workload_of(cluster, *pod)].push_back(pod);
      const std::vector<Reference> chain = controllers_of(cluster, *pod);
      for (const Reference& owner : std::set(chain.begin(), chain.end())) owned[owner].push_back(key.name);
    }
    for (const Reference& owner : owners) ASSERT_EQ(pods_of(owner), owned[owner]) << step;
    using Walked = std::vector<std::pair<WorkloadId, std::vector<PodPtr>>>;
    Walked walked;
    run_to_end(cluster.by_workload.walk(
        [&](const WorkloadId& id, std::vector<PodPtr> pods) { walked.emplace_back(id, std::move(pods)); }));
    ASSERT_TRUE(walked == Walked(all.begin(), all.end())) << step;
  }
}

TEST_F(Indexed, AWalkTakesOneWorkloadAStepAndFollowsChangesBetweenSteps) {
  for (const char* name : {"a", "b", "c"}) put_pod(name, {});
  Names seen;
  const Walk walk = cluster.by_workload.walk(
      [&](const WorkloadId& id, const std::vector<PodPtr>& /*pods*/) { seen.push_back(id.name); });
  EXPECT_TRUE(walk());
  EXPECT_EQ(seen, Names{"a"});
  cluster.pods.erase({"shop", "a"});
  cluster.pods.erase({"shop", "b"});
  put_pod("d", {});
  run_to_end(walk);
  EXPECT_EQ(seen, (Names{"a", "c", "d"}));
}

TEST(LabelIndex, FollowsAKeyThatNoPodHadAndOutlastsAFloodOfThem) {
  Store<Pod> pods;
  const LabelIndex index(pods);
  const auto count = [&](const std::string& key) {
    return index.select("shop", Selector::parse(key + "=yes").value()).size();
  };
  const auto put = [&](Labels labels) {
    pods.put({.meta = {.key = {"shop", "web"}, .labels = std::move(labels)}});
  };
  put({{"old", "yes"}});
  EXPECT_EQ(count("old"), 1);
  EXPECT_EQ(count("new"), 0);
  put({{"new", "yes"}});
  EXPECT_EQ(count("old"), 0);
  EXPECT_EQ(count("new"), 1);
  for (int i = 0; i < 2500; ++i) EXPECT_EQ(count(fmt::format("key{}", i)), 0);
  EXPECT_EQ(count("new"), 1);
  pods.erase({"shop", "web"});
  EXPECT_EQ(count("new"), 0);
}

}  // namespace
}  // namespace headroom::kube
