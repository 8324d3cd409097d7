#include "colocation/webhook/admission.h"

#include <gmock/gmock.h>

#include "colocation/config.h"
#include "colocation/upkeep/plans.h"
#include "kube/objects/lending.h"
#include "tests/support/objects.h"

namespace headroom::colocation {
namespace {

using test::error_of;
using test::kNow;
using test::must;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Result<Config> config_of(const std::string& data) {
  return test::from_yaml("{metadata: {name: c}, data: {" + data + "}}", decode_config_object).config;
}

TEST(ColocationConfig, MeansTheSameAsTextAndAsMaps) {
  const std::string strategy =
      "{enable: 'true', oversold-ratio: {cpu: '1.3'}, eviction-threshold: {cpu: 80%, memory: 0.7}}";
  const Config config = must(config_of("colocation-strategy: " + strategy));
  EXPECT_EQ(must(config_of("colocation-strategy: \"" + strategy + "\"")), config);
  EXPECT_EQ(config,
            (Config{.enabled = true, .oversold_ratio = {1.3, 1.2}, .eviction_threshold = {0.8, 0.7}}));
  EXPECT_FALSE(must(config_of("")).enabled);
}

TEST(ColocationConfig, NamesThePlaceAndTheCauseOfAMistake) {
  for (const auto& [data, error] : std::vector<std::pair<std::string, std::string>>{
           {"colocation-strategy: {enabled: true}",
            R"(data.colocation-strategy: unknown field "enabled"; the fields here are enable,)"},
           {"colocation-strategy: {eviction-threshold: {cpu: 85}}",
            R"(eviction-threshold.cpu: "85" is not from 0.2 to 1, or from 20% to 100%)"},
           {"colocation-strategy: {safety-margin: {cpu: 90%}}", "must be below the eviction-threshold"},
           {"colocation-strategy: {placeholders: {ahead: 2d}}", "placeholders.ahead"},
           {"colocation-strategy: '{enable: '", "data.colocation-strategy"},
           {"offline-task: {priority: high}", "priority: it must be low or negative"},
           {"offline-task: {memory-request: 512}", "is under a megabyte"},
           {"online-service: {cpu-request: 2, cpu-limit: 1}", "cpu-limit: it is below the cpu-request"}})
    EXPECT_THAT(error_of(config_of(data)), HasSubstr(error));
}

class ColocationRules : public testing::Test {
 protected:
  ColocationRules() {
    for (const kube::PriorityClass& owned : classes_for(config)) cluster.priority_classes.put(owned);
  }

  static kube::Pod offline(const std::string& name, const std::string& resources,
                           const std::string& spec = "") {
    return test::make_pod(name, "containers: [{name: main, resources: {" + resources + "}}], " + spec,
                          "headroom.dev/class: offline");
  }

  // As the API server would store it, with no node for it.
  void add_borrower(const std::string& name, int cores, const std::string& owner,
                    const std::string& node = "") {
    kube::Pod pod = offline(name, fmt::format("requests: {{cpu: {}}}", cores));
    pod.shape = on_lent_capacity(*pod.shape);
    pod.meta.controller = kube::Reference{"batch/v1", owner.empty() ? "" : "Job", owner};
    pod.meta.created = kNow;
    pod.node_name = node;
    pod.unscheduled = kube::Condition();
    cluster.pods.put(pod);
  }

  std::vector<std::string> fallbacks(Duration after) {
    std::vector<std::string> lines;
    for (const Fallback& fallback : plan_fallbacks(config, planner, kNow + after))
      lines.push_back(fallback.pod->meta.key.name + " " +
                      (fallback.node.empty() ? "is evicted" : fallback.node));
    return lines;
  }

  Result<kube::PodShape> admitted(const kube::Pod& pod) { return admit(pod, config, planner); }

  void set_quota(const std::string& name, const std::string& hard, const std::string& spec = "") {
    cluster.quotas.put(test::from_yaml(
        fmt::format("{{metadata: {{name: {}, namespace: shop}}, spec: {{{}}}, status: {{hard: {{{}}}}}}}",
                    name, spec, hard),
        kube::decode_resource_quota));
  }

  void set_default_class(int32_t value) {
    cluster.priority_classes.put({{{"", "usual"}}, value, true, true});
  }

  Config config{.enabled = true};
  kube::Cluster cluster;
  placement::Planner planner{cluster};
};

TEST_F(ColocationRules, EveryContainerBorrowsInWholeUnitsAndASecondCallChangesNothing) {
  kube::Pod pod = offline("a", "requests: {cpu: 0.0015, memory: 1Gi}, limits: {cpu: 1}",
                          "initContainers: [{name: first, resources: {requests: {cpu: 2}}}]");
  pod.shape = must(admitted(pod));
  const kube::Requirements total = kube::total_requirements(*pod.shape);
  EXPECT_EQ(total.requests, (kube::ResourceList{{"cpu", {}},
                                                {"memory", {}},
                                                {"headroom.dev/lent-cpu", test::quantity("2000")},
                                                {"headroom.dev/lent-memory", test::quantity("1Gi")}}));
  EXPECT_EQ(pod.shape->containers[0].limits.at("headroom.dev/lent-cpu"), test::quantity("2"));
  EXPECT_EQ(total.limits.at("cpu"), test::quantity("1"));
  EXPECT_TRUE(must(admitted(pod)) == *pod.shape);
}

TEST_F(ColocationRules, APodStaysAsItIsWhereTheChangeWouldBeRefusedOrIsNotMeant) {
  config.offline.defaults.limits["memory"] = test::quantity("1Gi");
  EXPECT_EQ(error_of(admitted(offline("a", "requests: {memory: 2Gi}"))),
            "for main, the class's memory limit of 1Gi is below the request of 2Gi");
  EXPECT_THAT(error_of(admitted(test::make_pod("a", "containers: []", "headroom.dev/class: batch"))),
              HasSubstr(R"("batch", and not online or offline)"));
  cluster.quotas.put(
      test::from_yaml("{metadata: {name: q, namespace: shop}, status: {hard: {limits.memory: 512Mi}}}",
                      kube::decode_resource_quota));
  EXPECT_THAT(error_of(admitted(offline("a", ""))), HasSubstr("that a ResourceQuota leaves it"));
  cluster.limit_ranges.put(
      test::from_yaml("{metadata: {name: r, namespace: shop}, spec: {limits: [{type: Container, "
                      "maxLimitRequestRatio: {cpu: 4}}]}}",
                      kube::decode_limit_range));
  EXPECT_THAT(error_of(admitted(offline("a", "requests: {cpu: 1}, limits: {cpu: 2}"))),
              HasSubstr("maxLimitRequestRatio in LimitRange r"));
  cluster.priority_classes.erase({"", kOfflineClass});
  EXPECT_EQ(error_of(admitted(offline("a", ""))), "the PriorityClass headroom-offline does not exist yet");
}

TEST_F(ColocationRules, TheOnlineLabelLeavesPriorityAndPreemptionAsTheyWere) {
  config = must(config_of("online-service: {priority: high}, colocation-strategy: {enable: true}"));
  EXPECT_TRUE(config.sets_online_priority);
  set_default_class(5000);
  for (const char* spec : {"", "priorityClassName: usual, priority: 5000", "preemptionPolicy: Never"}) {
    const kube::Pod pod = test::make_pod("a", spec, "headroom.dev/class: online");
    EXPECT_TRUE(must(admitted(pod)) == *pod.shape) << spec;
  }
}

TEST_F(ColocationRules, ABorrowerIsBelowTheNodeAutoscalersCutoffAndIsNeverRaised) {
  const auto priority_with = [&](const std::string& spec) {
    return must(admitted(offline("a", "requests: {cpu: 1}", spec))).priority;
  };
  set_default_class(-100);
  EXPECT_EQ(priority_with(""), -11);
  EXPECT_EQ(priority_with("priorityClassName: urgent, priority: 7"), -11);
  EXPECT_EQ(priority_with("priorityClassName: idle, priority: -10"), -11);
  EXPECT_EQ(priority_with("priorityClassName: idle, priority: -70"), -70);
  EXPECT_EQ(priority_with("priorityClassName: usual, priority: -100"), -100);
  config.falls_back = true;  // No node lends, and a node may be added for native requests.
  EXPECT_EQ(priority_with(""), kLowPriority);
  EXPECT_EQ(priority_with("priorityClassName: idle, priority: -7"), -7);
}

TEST_F(ColocationRules, TheClassesOfTheLastReleaseAreReplacedOrKeptAndNoPodBorrowsMeanwhile) {
  cluster.priority_classes.erase({"", kFallbackClass});
  cluster.priority_classes.put({{.key = {"", kOfflineClass}, .labels = kMadeByHeadroom}, -5, false});
  cluster.priority_classes.put({{.key = {"", kOnlineClass}, .labels = kMadeByHeadroom}, 1000});
  EXPECT_EQ(error_of(admitted(offline("a", "requests: {cpu: 1}"))),
            "the PriorityClass headroom-offline is not below -10 yet");
  const ClassChanges changes = class_changes(config, cluster.priority_classes);
  ASSERT_EQ(changes.unwanted.size(), 1);
  EXPECT_EQ(changes.unwanted[0].meta.key.name, kOfflineClass);
  ASSERT_EQ(changes.missing.size(), 1);
  EXPECT_EQ(changes.missing[0].meta.key.name, kFallbackClass);
  EXPECT_EQ(class_changes(Config(), cluster.priority_classes).unwanted.size(), 2);
}

TEST_F(ColocationRules, OnlyHeadroomsOwnClassesAreReplaced) {
  config.offline.priority = -20;
  cluster.priority_classes.put({{{"", kFallbackClass}}, -1});
  const ClassChanges changes = class_changes(config, cluster.priority_classes);
  ASSERT_EQ(changes.unwanted.size(), 1);
  EXPECT_EQ(changes.unwanted[0].meta.key.name, kOfflineClass);
}

TEST_F(ColocationRules, APodBorrowsUnderAQuotaOnlyWhatAQuotaCounts) {
  const kube::Pod pod = offline("a", "requests: {cpu: 1, memory: 1Gi}", "activeDeadlineSeconds: 60");
  set_quota("team", "cpu: 100, requests.memory: 100Gi", "scopes: [Terminating]");
  EXPECT_THAT(error_of(admitted(pod)), HasSubstr("team would not count the cpu that it borrows"));
  set_quota("lent", "requests.headroom.dev/lent-cpu: 0");
  EXPECT_THAT(error_of(admitted(pod)), HasSubstr("add requests.headroom.dev/lent-memory"));
  config.falls_back = true;
  EXPECT_FALSE(kube::borrows(must(admitted(pod))));
  config.falls_back = false;
  set_quota("lent", "requests.headroom.dev/lent-cpu: 0, requests.headroom.dev/lent-memory: 0",
            "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: "
            "[headroom-offline]}]}");
  EXPECT_TRUE(kube::borrows(must(admitted(pod))));
}

TEST_F(ColocationRules, ALabelTakesNoPodOutOfAQuotasScopeNorMakesItBestEffortWhereThatCounts) {
  for (const char* scope : {"scopes: [BestEffort]", "scopes: [NotBestEffort]"}) {
    set_quota("q", "pods: 5", scope);
    EXPECT_THAT(error_of(admitted(offline("a", "requests: {cpu: 1}"))), HasSubstr("would become BestEffort"));
    EXPECT_THAT(error_of(admitted(offline("a", "", "resources: {requests: {cpu: 1}}"))),
                HasSubstr("would become BestEffort"));
    EXPECT_TRUE(kube::borrows(must(admitted(offline("a", "requests: {cpu: 1}, limits: {cpu: 1}")))));
  }
  set_quota("q", "pods: 5", "scopes: [BestEffort]");
  config.online_defaults.requests["cpu"] = test::quantity("1");
  EXPECT_THAT(
      error_of(admitted(test::make_pod("a", "containers: [{name: main}]", "headroom.dev/class: online"))),
      HasSubstr("would leave the scope of the ResourceQuota q"));
  set_quota("q", "pods: 5",
            "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: DoesNotExist}]}");
  config.falls_back = true;
  EXPECT_THAT(error_of(admitted(offline("a", "requests: {cpu: 1}"))), HasSubstr("would leave the scope"));
}

TEST_F(ColocationRules, AWaitingBorrowerFallsBackOnlyIfAskedToAndAfterAMinute) {
  cluster.nodes.put(test::make_node("a", "cpu: 8, headroom.dev/lent-cpu: 2000"));
  add_borrower("large", 4, "job");
  add_borrower("small", 1, "job");
  add_borrower("bare", 4, "");
  EXPECT_THAT(fallbacks(1h), IsEmpty());
  config.falls_back = true;
  EXPECT_THAT(fallbacks(59s), IsEmpty());
  EXPECT_THAT(fallbacks(1min), ElementsAre("large is evicted"));
}

TEST_F(ColocationRules, OnceOffAPodWithNoControllerIsBoundOnlyWhereThereIsNativeRoom) {
  config.enabled = false;
  cluster.nodes.put(test::make_node("a", "cpu: 8"));
  add_borrower("running", 3, "job", "a");
  add_borrower("bare1", 4, "");
  add_borrower("bare2", 4, "");
  kube::Pod written =
      offline("by-hand", "limits: {headroom.dev/lent-cpu: 1}, requests: {headroom.dev/lent-cpu: 1}");
  written.meta.controller = kube::Reference{"batch/v1", "Job", "job"};
  cluster.pods.put(written);
  EXPECT_THAT(fallbacks(0s), ElementsAre("bare1 a"));
  EXPECT_EQ(placement::fit_replacement(planner, offline("all", "requests: {cpu: 8}")).node, "a");
}

TEST_F(ColocationRules, NoPlaceholderStandsForABorrower) {
  config.most_placeholders = 10;
  cluster.nodes.put(
      test::from_yaml("{metadata: {name: a}, status: {allocatable: {pods: 1, headroom.dev/lent-cpu: 9000}}}",
                      kube::decode_node));
  add_borrower("job", 1, "job", "a");
  const std::vector<placement::NewReplicas> coming{
      {cluster.pods.find({"shop", "job"}), 5, test::selector("app=job")}};
  EXPECT_THAT(plan_placeholders(config, coming, "headroom", planner).missing, IsEmpty());
}

TEST_F(ColocationRules, PlaceholdersStandOnlyForReplicasThatNeitherFitNorWaitAndMakeWayForThem) {
  config.most_placeholders = 10;
  cluster.nodes.put(test::make_node("a", "cpu: 2, memory: 8Gi"));
  const std::vector<placement::NewReplicas> coming{
      {std::make_shared<kube::Pod>(test::ready_pod("web-0")), 5, test::selector("app=web")}};
  const std::vector<Placeholder> made = plan_placeholders(config, coming, "headroom", planner).missing;
  ASSERT_EQ(made.size(), 3);
  for (const Placeholder& one : made) {
    cluster.pods.put(
        {.meta = {.key = {"headroom", one.name}, .labels = kube::Labels{{kPlaceholderLabel, one.workload}}},
         .node_name = one.name == made[0].name ? "new" : ""});
  }
  EXPECT_THAT(plan_placeholders(config, coming, "headroom", planner).missing, IsEmpty());
  EXPECT_THAT(plan_placeholders(config, coming, "headroom", planner).unwanted, IsEmpty());
  for (const char* name : {"web-1", "web-2", "web-3"}) cluster.pods.put(test::ready_pod(name));
  const std::vector<kube::PodPtr> unwanted = plan_placeholders(config, coming, "headroom", planner).unwanted;
  ASSERT_EQ(unwanted.size(), 1);
  EXPECT_EQ(unwanted[0]->node_name, "new");
  config.enabled = false;
  EXPECT_EQ(plan_placeholders(config, coming, "headroom", planner).unwanted.size(), 3);
}

}  // namespace
}  // namespace headroom::colocation
