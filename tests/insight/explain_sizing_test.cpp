#include <gmock/gmock.h>

#include "base/async/virtual_loop.h"
#include "insight/api.h"
#include "kube/serving/aggregated_apis.h"
#include "tests/insight/explained.h"
#include "tests/support/vpa_rig.h"

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class ExplainSizing : public testing::Test, public VpaRig {
 protected:
  ExplainSizing() {
    deploy("web", 3);
    usage["main"] = {{"cpu", quantity("200m")}, {"memory", quantity("300Mi")}};
  }

  insight::WorkloadExplainer workloads() {
    return insight::WorkloadExplainer({loop, process->caches, nullptr, &process->planner});
  }

  void run_vpa(const std::string& mode) {
    apply(make_vpa("web", "updatePolicy: {updateMode: '" + mode + "'}"));
    restart();
    run_for(20min);
  }

  void add_pending(const std::string& name, const std::string& spec) {
    kube::Pod pod = make_pod(name, spec, "app: web, pod-template-hash: abc");
    pod.meta.created = loop.now();
    pod.meta.controller = kube::Reference{"apps/v1", "ReplicaSet", "web-abc"};
    pod.unscheduled = kube::Condition{.message = "0/1 nodes are available"};
    cluster.pods.put(pod);
  }
};

TEST_F(ExplainSizing, SetsTheAdviceBesideTheRequestWithItsReasons) {
  run_vpa("Off");
  EXPECT_THAT(explained(workloads(), "VerticalPodAutoscaler"),
              AllOf(HasSubstr("vpa/web is only recommending."),
                    ContainsRegex("main should request 1 of cpu, and has 1\\. From .* will do\\. [A-Z]"),
                    ContainsRegex("of memory, and has 1Gi"), HasSubstr("Caution"),
                    HasSubstr("In the mode Off, no pod is changed.")));
  EXPECT_TRUE(workloads().statuses().at(0).troubles.empty());
}

TEST_F(ExplainSizing, TellsOfTooManyContainersAndNotOfMissingUsage) {
  std::string containers = "{name: main}";
  for (int i = 0; i < 100; ++i) containers += fmt::format(", {{name: c{}}}", i);
  deploy("web", 1, "containers: [" + containers + "]");
  run_vpa("Auto");
  EXPECT_THAT(explained(workloads(), "VerticalPodAutoscaler"),
              AllOf(HasSubstr("more than 100 containers"), Not(HasSubstr("No usage is known"))));
  EXPECT_THAT(app::status_table(workloads().statuses(), false), HasSubstr("Misconfigured"));
}

TEST_F(ExplainSizing, TellsWhatKeepsPodsFromTheirSize) {
  has_webhook = false;
  run_vpa("Initial");
  EXPECT_THAT(explained(workloads()), HasSubstr("No webhook was found to size new pods"));
  EXPECT_THAT(app::status_table(workloads().statuses(), false),
              ContainsRegex("deployment/web +Initial +NotSized"));
}

TEST_F(ExplainSizing, GathersAWorkloadsPendingPodsAndNamesNoPodOfAnotherNamespace) {
  const std::string spec = "containers: [{name: main, ports: [{containerPort: 80, hostPort: 80}]}]";
  kube::Pod holder = make_pod("secret", "nodeName: a, " + spec);
  holder.meta.key.ns = "bank";
  cluster.pods.put(holder);
  for (const char* name : {"web-a", "web-b", "web-c", "web-d"}) add_pending(name, spec);
  EXPECT_THAT(explained(workloads()),
              AllOf(HasSubstr("has no HPA, Autoscaler or VPA."), HasSubstr("4 pods have no node."),
                    HasSubstr("web-a, web-b, web-c and 1 more"), HasSubstr("0/1 nodes are available."),
                    ContainsRegex("For a, remove the pod that uses .* \\(in another namespace\\)"),
                    Not(HasSubstr("secret"))));
  std::vector<insight::PendingPods> pending;
  run_to_end(workloads().walk_pending(pending));
  EXPECT_EQ(pending.at(0).workload.name, "web");
}

TEST_F(ExplainSizing, NamesAPodOfItsOwnNamespaceThatIsInTheWay) {
  const std::string spec = "containers: [{name: main, ports: [{containerPort: 80, hostPort: 80}]}]";
  cluster.pods.put(make_pod("proxy", "nodeName: a, " + spec, "app: proxy"));
  add_pending("web-a", spec);
  EXPECT_THAT(explained(workloads()), HasSubstr("(shop/proxy)"));
}

TEST_F(ExplainSizing, APodThatWaitsForAClaimIsNotToldToAddANode) {
  add_pending(
      "web-a",
      "containers: [{name: main}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]");
  EXPECT_THAT(explained(workloads()), HasSubstr("Remedy    Create the PersistentVolumeClaim data."));
}

TEST_F(ExplainSizing, AnInvalidVpaIsNotShownAsOff) {
  run_vpa("Sometimes");
  EXPECT_THAT(app::status_table(workloads().statuses(), false),
              ContainsRegex("deployment/web +Invalid +Misconfigured"));
}

TEST_F(ExplainSizing, TheApiAnswersWithinThePathsNamespaceOnly) {
  run_vpa("Off");
  const insight::WorkloadExplainer known = workloads();
  VirtualLoop serving(kNow);
  insight::Api api(serving);
  offer(known, api);
  api.add(
      {"outlooks", "Outlook", false, [](const auto& /*request*/) { return Result<Json>(Json::object()); }});
  const auto get = [&](const std::string& path) {
    const http::Request request{.target = "/apis/insight.headroom.dev/v1alpha1" + path};
    Result<http::Part> answer = fail("no answer");
    api.serve({must(kube::access_of(request)), http::query_of(request.target)},
              [&](Result<http::Part> given) { answer = std::move(given); });
    serving.run_for(0s);
    return answer ? answer->text : std::to_string(answer.error().http_status);
  };
  const auto count = [&](const std::string& path) { return Json::parse(get(path))["items"].size(); };
  EXPECT_EQ(count("/autoscaledworkloads"), 1);
  EXPECT_EQ(count("/namespaces/shop/autoscaledworkloads?fieldSelector=metadata.name%3DDeployment.web"), 1);
  EXPECT_EQ(count("/namespaces/shop/autoscaledworkloads?labelSelector=app"), 0);
  EXPECT_EQ(count("/namespaces/bank/autoscaledworkloads"), 0);
  EXPECT_THAT(get("/namespaces/shop/explanations/Deployment.web"), HasSubstr(R"("kind":"Explanation")"));
  EXPECT_THAT(get("/outlooks/cluster"), HasSubstr(R"("kind":"Outlook")"));
  for (const char* path : {"/namespaces/bank/explanations/Deployment.web", "/explanations/Deployment.web",
                           "/namespaces/shop/explanations/web", "/namespaces/shop/outlooks/cluster",
                           "/namespaces/shop/explanations/Deployment.web/more", "/secrets"})
    EXPECT_EQ(get(path), "404") << path;
  EXPECT_EQ(get("/namespaces/shop/explanations"), "405");
}

}  // namespace
}  // namespace headroom::test
