#include "vpa/decision/sizing.h"

#include <gmock/gmock.h>

#include "base/formats/json_writer.h"
#include "kube/serving/https_router.h"
#include "tests/support/property.h"
#include "tests/support/vpa_rig.h"

namespace headroom::test {
namespace {

using testing::HasSubstr;

kube::PodShape pod_with(const std::string& resources, const std::string& more_containers = "") {
  return *make_pod("p", fmt::format("containers: [{{name: main, resources: {{{}}}}}, {}]", resources,
                                    more_containers))
              .shape;
}

vpa::AdmissionRules limit_range(const std::string& limits) {
  return {{std::make_shared<kube::LimitRange>(
      from_yaml("{metadata: {name: range}, spec: {limits: [" + limits + "]}}", kube::decode_limit_range))}};
}

std::string policy(const std::string& fields) {
  return "resourcePolicy: {containerPolicies: [{containerName: '*', " + fields + "}]}";
}

// As with days of history, in which nothing was used.
kube::PodShape size_at_once(const kube::PodShape& pod, const kube::VerticalAutoscaler& vpa,
                            const vpa::AdmissionRules& rules = {}, const vpa::Amounts& least_limits = {}) {
  vpa::Safeguards safeguards{{.least_limits = least_limits}};
  for (const auto& [container, advised] : vpa.status.recommendation)
    safeguards.usage.trusted.insert(container);
  return vpa::size_pod(pod, {vpa.spec, vpa.status.recommendation, safeguards}, floors_at_target(safeguards),
                       rules);
}

std::string sized(const kube::PodShape& pod, const std::string& status, const std::string& spec = "",
                  const vpa::AdmissionRules& rules = {}, const vpa::Amounts& least_limits = {}) {
  return sizes(size_at_once(pod, make_vpa("web", spec, status), rules, least_limits));
}

TEST(Sizing, KeepsEachLimitsRatioAndAddsNoLimit) {
  const std::string target = recommends("cpu: 300m, memory: 600Mi");
  EXPECT_EQ(sized(pod_with("requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 2, memory: 1536Mi}"), target),
            "main 300m/600Mi 600m/900Mi");
  EXPECT_EQ(sized(pod_with("limits: {memory: 1Gi}"), target), "main 300m/600Mi -/600Mi");
  EXPECT_EQ(sized(pod_with(""), target), "main 300m/600Mi");
}

TEST(Sizing, FollowsTheContainersPolicy) {
  const kube::PodShape pod = pod_with("requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 2, memory: 2Gi}");
  const std::string target = recommends("cpu: 3, memory: 100Mi");
  EXPECT_EQ(sized(pod, target, policy("minAllowed: {memory: 200Mi}, maxAllowed: {cpu: 1500m}")),
            "main 1500m/200Mi 3/400Mi");
  EXPECT_EQ(sized(pod, target, policy("controlledValues: RequestsOnly")), "main 2/100Mi 2/2Gi");
  EXPECT_EQ(sized(pod, target, policy("controlledResources: [cpu]")), "main 3/1Gi 6/2Gi");
  EXPECT_EQ(sized(pod, target, policy("mode: 'Off'")), "main 1/1Gi 2/2Gi");
  EXPECT_EQ(
      sized(
          pod, target,
          "resourcePolicy: {containerPolicies: [{containerName: '*', mode: 'Off'}, {containerName: main}]}"),
      "main 3/100Mi 6/200Mi");
}

TEST(Sizing, ALimitsRatioGivesWayToAPeakAndAnEqualLimitStaysEqual) {
  const std::string target = recommends("cpu: 20m, memory: 100Mi");
  const vpa::Amounts least{{"main", {1.5, 900 * kMebibyte}}};
  EXPECT_EQ(sized(pod_with("requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: 2, memory: 2Gi}"), target, "",
                  {}, least),
            "main 20m/100Mi 1500m/900Mi");
  EXPECT_EQ(sized(pod_with("limits: {cpu: 2, memory: 2Gi}"), target, "", {}, least),
            "main 1500m/900Mi 1500m/900Mi");
  EXPECT_EQ(
      sized(pod_with("limits: {cpu: 2, memory: 2Gi}"), target, policy("controlledValues: RequestsOnly")),
      "main 2/2Gi 2/2Gi");
  // That ratio of 75 is not kept as the request grows again.
  EXPECT_EQ(sized(pod_with("requests: {cpu: 20m}, limits: {cpu: 1500m}"), recommends("cpu: 1")),
            "main 1/- 8/-");
}

TEST(Sizing, TheLimitOfAHeapNeitherFollowsItsRequestNorFallsBelowItsFlag) {
  const auto with_options = [](const std::string& options, const std::string& target) {
    const std::string spec = "containers: [{name: main, env: [{name: JAVA_TOOL_OPTIONS, value: '" + options +
                             "'}], resources: {requests: {memory: 4Gi}, limits: {memory: 8Gi}}}]";
    return sized(*make_pod("p", spec).shape, recommends("memory: " + target));
  };
  EXPECT_EQ(with_options("-XX:MaxRAMPercentage=75", "1Gi"), "main -/1Gi -/8Gi");
  EXPECT_EQ(with_options("-XX:MaxRAMPercentage=75", "6Gi"), "main -/6Gi -/8Gi");
  EXPECT_EQ(with_options("-Xms1g -Xmx4g", "1Gi"), "main -/1Gi -/5Gi");
}

TEST(Heap, IsToldFromTheImageTheCommandTheEnvironmentOrAProbe) {
  const auto heap = [](const std::string& fields) {
    return make_pod("p", "containers: [{name: main, " + fields + "}]").shape->containers[0].heap;
  };
  for (const char* fields :
       {"image: 'eclipse-temurin:21-jre'", "image: 'library/node:20'",
        "command: [sh, -c, 'exec /usr/bin/java App']", "env: [{name: SPRING_PROFILES_ACTIVE, value: prod}]",
        "readinessProbe: {httpGet: {path: /actuator/health}}",
        "env: [{name: GOMEMLIMIT, valueFrom: {resourceFieldRef: {resource: limits.memory}}}]"})
    EXPECT_TRUE(heap(fields).follows_limit) << fields;
  for (const char* fields : {"image: 'prom/node-exporter:v1'", "image: nginx, args: [--node, a]"})
    EXPECT_EQ(heap(fields), kube::Heap()) << fields;
  EXPECT_EQ(heap("args: [-Xmx512M]").fixed_bytes, 512 << 20);
  EXPECT_EQ(heap("env: [{name: NODE_OPTIONS, value: --max-old-space-size=300}]").fixed_bytes, 300 << 20);
}

TEST(Sizing, TheBoundsOfTheDefaultPolicyDoNotReachANativeSidecar) {
  const kube::Pod pod =
      make_pod("p", "containers: [{name: main}], initContainers: [{name: proxy, restartPolicy: Always}]");
  EXPECT_EQ(sized(*pod.shape, recommends("cpu: 50m") + recommends("cpu: 50m", "", "", "proxy"),
                  policy("minAllowed: {cpu: 1}")),
            "main 1/-, proxy 50m/-");
}

TEST(Sizing, SizesNativeSidecarsButNoOtherInitContainer) {
  const kube::Pod pod = make_pod("p", R"(containers: [{name: main}],
    initContainers: [{name: setup}, {name: proxy, restartPolicy: Always}])");
  const kube::VerticalAutoscaler vpa =
      make_vpa("web", "", recommends("cpu: 50m", "", "", "proxy") + recommends("cpu: 1", "", "", "setup"));
  const kube::PodShape shape = size_at_once(*pod.shape, vpa);
  EXPECT_EQ(sizes(shape), "main -/-, proxy 50m/-");
  EXPECT_TRUE(shape.init_containers[0].requests.empty());
}

TEST(Sizing, LeavesAPodWithPodLevelResourcesAlone) {
  const kube::Pod pod = make_pod("p", "resources: {requests: {cpu: 1}}, containers: [{name: main}]");
  EXPECT_EQ(sized(*pod.shape, recommends("cpu: 2")), "main -/-");
}

TEST(Sizing, ALimitRangeWinsOverThePolicy) {
  const kube::PodShape pod = pod_with("requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: 1, memory: 1Gi}");
  EXPECT_EQ(sized(pod, recommends("cpu: 3, memory: 10Mi"), policy("minAllowed: {cpu: 3}"),
                  limit_range("{type: Container, max: {cpu: 4}, min: {memory: 64Mi}}")),
            "main 3/64Mi 4/64Mi");
  EXPECT_EQ(sized(pod, recommends("cpu: 10m"), policy("controlledValues: RequestsOnly"),
                  limit_range("{type: Container, maxLimitRequestRatio: {cpu: 3}}")),
            "main 334m/1Gi 1/1Gi");
}

TEST(Sizing, ContainersShareWhatAPodLimitRangeLeaves) {
  const kube::PodShape pod =
      pod_with("limits: {memory: 100Mi}", "{name: b, resources: {limits: {memory: 100Mi}}}");
  const std::string targets = recommends("memory: 1300Mi") + recommends("memory: 500Mi", "", "", "b");
  EXPECT_EQ(sized(pod, targets, "", limit_range("{type: Pod, max: {memory: 1000Mi}}")),
            "main -/700Mi -/700Mi, b -/300Mi -/300Mi");
}

TEST(Sizing, AQuotaCurbsGrowthButShrinksNothing) {
  const kube::PodShape pod = pod_with("requests: {cpu: 1, memory: 1Gi}, limits: {memory: 2Gi}");
  const vpa::AdmissionRules quota{.quota = {{{"cpu", quantity("200m")}}, {{"memory", quantity("3Gi")}}}};
  EXPECT_EQ(sized(pod, recommends("cpu: 2, memory: 4Gi"), "", quota), "main 1/1536Mi -/3Gi");
}

struct Drawn {
  kube::PodShape pod;
  kube::VerticalAutoscaler vpa;
  vpa::AdmissionRules rules;
  vpa::Amounts least_limits;
};

Drawn draw_sizing() {
  Drawn drawn;
  const auto amount = [](const std::string& resource, int units) {
    return kube::Quantity::from_milli(resource == "cpu" ? units : units * int64_t{1'000'003'000});
  };
  kube::LimitRange range;
  for (const std::string resource : {"cpu", "memory"}) {
    const auto maybe = [&](kube::ResourceList& into, int least, int most) {
      if (pick(0, 2) == 0) into[resource] = amount(resource, pick(least, most));
    };
    maybe(range.container.min, 1, 20);
    maybe(range.container.max, 900, 3000);
    maybe(range.pod.min, 1, 400);
    maybe(range.pod.max, 1500, 5000);
    maybe(drawn.rules.quota.requests, 0, 3000);
    maybe(drawn.rules.quota.limits, 0, 5000);
    if (pick(0, 3) == 0) range.container.max_ratio[resource] = kube::Quantity::from_milli(pick(2000, 9000));
  }
  drawn.rules.limit_ranges = {std::make_shared<kube::LimitRange>(range)};
  for (int i = pick(1, 3); i > 0; --i) {
    kube::Container& container = drawn.pod.containers.emplace_back(kube::Container{std::to_string(i)});
    drawn.vpa.spec.policies[container.name].requests_only = pick(0, 3) == 0;
    container.heap.follows_limit = pick(0, 5) == 0;
    if (pick(0, 1) == 0)
      drawn.least_limits[container.name] = {pick(1, 2000) / 1000.0, pick(1, 2000) * kMebibyte};
    for (const std::string resource : {"cpu", "memory"}) {
      const int request = pick(20, 300);
      container.requests[resource] = amount(resource, request);
      if (pick(0, 9) > 0) container.limits[resource] = amount(resource, request + pick(0, request));
      drawn.vpa.status.recommendation[container.name].target.set(resource, amount(resource, pick(1, 4000)));
    }
  }
  return drawn;
}

TEST(Sizing, SizingTwiceChangesNothingAndNeverMakesAPodUnacceptable) {
  int admitted = 0;
  int changed = 0;
  expect_property([&] {
    const auto [pod, vpa, rules, least_limits] = draw_sizing();
    const kube::PodShape once = size_at_once(pod, vpa, rules, least_limits);
    RC_ASSERT(sizes(size_at_once(once, vpa, rules, least_limits)) == sizes(once));
    for (const vpa::AdmissionRules& part :
         {vpa::AdmissionRules{rules.limit_ranges}, vpa::AdmissionRules{.quota = rules.quota}})
      RC_ASSERT(vpa::objection_to(pod, part) || !vpa::objection_to(once, part));
    if (vpa::objection_to(pod, {rules.limit_ranges})) return;
    ++admitted;
    changed += once != pod ? 1 : 0;
  });
  EXPECT_GT(admitted, 40);
  EXPECT_GT(changed, 0.85 * admitted);
}

TEST(VpaObject, ABadSpecNamesItsFieldAndTurnsTheObjectOff) {
  for (const auto& [spec, error] : std::map<std::string, std::string>{
           {"updatePolicy: {updateMode: Sometimes}",
            "spec.updatePolicy.updateMode: \"Sometimes\" is not one of"},
           {"updatePolicy: {minReplicas: 0}", "minReplicas: must be at least 1"},
           {policy("minAllowed: {cpu: 2}, maxAllowed: {cpu: 1}"), "maxAllowed.cpu: is below minAllowed"},
           {policy("maxAllowed: {memory: 512m}"), "m is a thousandth"},
           {"recommenders: [{name: a}, {name: b}]", "may name only one"},
           {"targetRef: {kind: Deployment}", "targetRef needs a kind and a name"}}) {
    const kube::VerticalAutoscaler vpa = make_vpa("web", spec);
    EXPECT_THAT(vpa.spec_error, HasSubstr(error));
    EXPECT_EQ(vpa.spec.mode, kube::UpdateMode::Off);
  }
}

TEST(VpaObject, ItsRationaleReadsBackAndADamagedOneIsIgnored) {
  const auto read = [](const std::string& text) {
    const Json object{{"metadata", {{"annotations", {{kube::kRationaleAnnotation, text}}}}}};
    return must(decode_json(to_text(object), kube::decode_vertical_autoscaler)).rationale.unpack();
  };
  const kube::Rationale rationale{
      {"main", {0.57, {{"memory", quantity("1Gi")}}, {{"memory", "peaks"}}, "early"}}};
  EXPECT_EQ(read(kube::encode_rationale(rationale)), rationale);
  EXPECT_EQ(read(R"({"version":1,"containers":{"main":{"confidence":0.57,"limits":{"memory":"1Gi"},
                     "reasons":{"memory":"peaks"},"caution":"early"}}})"),
            rationale);
  EXPECT_TRUE(read("{").empty());
  EXPECT_TRUE(read(R"({"version":2,"containers":{"main":7}})").empty());
}

TEST(Quota, CountsWhatIsLeftForThePodsInItsScope) {
  const kube::ResourceQuota quota = from_yaml(R"(
spec: {scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}
status: {hard: {cpu: 10, requests.cpu: 4, limits.memory: 1Gi}, used: {cpu: 3, requests.cpu: 3, limits.memory: 2Gi}})",
                                              kube::decode_resource_quota);
  EXPECT_EQ(quota.left, (kube::Requirements{{{"cpu", quantity("1")}}, {{"memory", quantity("0")}}}));
  EXPECT_TRUE(quota.covers_once_sized(*make_pod("p", "priorityClassName: high").shape));
  EXPECT_FALSE(quota.covers_once_sized(*make_pod("p", "").shape));
}

// The pod after the answer's patch.
Json reviewed(const Json& pod, const std::string& operation = "CREATE") {
  const Json request{{"uid", "7"},
                     {"operation", operation},
                     {"namespace", "shop"},
                     {"resource", {{"resource", "pods"}}},
                     {"object", pod}};
  const kube::PodMutator size = [](kube::NewPod& admitted) {
    const kube::VerticalAutoscaler vpa =
        make_vpa("web", "", recommends("cpu: 2") + recommends("memory: 1Mi", "", "", "proxy"));
    admitted.pod.shape = size_at_once(*admitted.pod.shape, vpa);
  };
  const kube::PodMutator mark = [](kube::NewPod& admitted) {
    admitted.annotations["a/b"] = admitted.pod.meta.key.ns;
  };
  const Json response =
      Json::parse(kube::review_pod({.body = to_text({{"request", request}})}, {size, mark}).body)["response"];
  EXPECT_EQ(response["uid"], "7");
  EXPECT_EQ(response["allowed"], true);
  return response.contains("patch")
             ? pod.patch(Json::parse(must(base64_decode(response["patch"].get<std::string>()))))
             : pod;
}

TEST(PodWebhook, PatchesOnlyWhatTheMutatorsChanged) {
  const Json pod = Json::parse(
      R"({"metadata": {}, "spec": {"initContainers": [{"name": "proxy", "restartPolicy": "Always"}],
    "containers": [{"name": "main", "resources": {"claims": [], "requests": {"cpu": "1", "memory": "0.5Gi"}}}]}})");
  EXPECT_EQ(reviewed(pod), Json::parse(R"({"metadata": {"annotations": {"a/b": "shop"}}, "spec": {
    "initContainers": [{"name": "proxy", "restartPolicy": "Always", "resources": {"requests": {"memory": "1Mi"}}}],
    "containers": [{"name": "main", "resources": {"claims": [], "requests": {"cpu": "2", "memory": "0.5Gi"}}}]}})"));
  EXPECT_EQ(reviewed(pod, "UPDATE"), pod);
}

TEST(PodWebhook, AdmitsAPodThatItCannotRead) {
  const Json pod =
      Json::parse(R"({"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": "x"}}}]}})");
  EXPECT_EQ(reviewed(pod), pod);
  EXPECT_EQ(kube::review_pod({.body = "{"}, {}).status, 400);
  EXPECT_THAT(kube::review_pod({.body = "{}"}, {}).body, HasSubstr("request.uid is required"));
}

}  // namespace
}  // namespace headroom::test
