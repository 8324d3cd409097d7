// The fast engine against the plain one, on clusters that keep changing under the results that it keeps.
#include "scheduler/config.h"
#include "scheduler/placement/explanation.h"
#include "scheduler/placement/fit.h"
#include "tests/support/objects.h"
#include "tests/support/placement/load_objects.h"
#include "tests/support/placement/plain.h"
#include "tests/support/placement/random_objects.h"
#include "tests/support/property.h"

namespace headroom::test {
namespace {

using placement::Explanation;

constexpr int kNodes = 8;

const std::vector<std::string> kProfiles{
    "", "",
    R"(pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated,
       resources: [{name: cpu, weight: 2}, {name: memory}, {name: example.com/gpu, weight: 5}]}}}])",
    R"(plugins: {score: {enabled: [{name: NodeResourcesFit, weight: 7}]}},
       pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: RequestedToCapacityRatio,
         requestedToCapacityRatio: {shape: [{utilization: 10, score: 0}, {utilization: 70, score: 10},
                                            {utilization: 95, score: 3}]}}}}])",
    R"(pluginConfig: [{name: InterPodAffinity, args: {hardPodAffinityWeight: 40}},
       {name: PodTopologySpread, args: {defaultingType: List, defaultConstraints: [
         {topologyKey: disk, maxSkew: 2, whenUnsatisfiable: DoNotSchedule},
         {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}]}}])"};

class Trial {
 public:
  Trial() {
    const std::string config = fmt::format(
        "{{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, profiles: "
        "[{{{}}}]}}",
        random_.one_of(kProfiles));
    planner_.set_profiles(
        from_yaml(config, [](JsonView json) { return scheduler::decode_config(json, "headroom"); }).profiles);
    for (const std::string& object : random_.surroundings(kNodes)) load_objects(cluster_, object);
    for (int i = 0; i < kNodes; ++i) load_objects(cluster_, random_.node(i, /*bare_conditions=*/true));
    load_objects(
        cluster_,
        fmt::format("{{kind: PodDisruptionBudget, metadata: {{name: web, namespace: shop}}, "
                    "spec: {{selector: {{matchLabels: {{app: web}}}}}}, status: {{disruptionsAllowed: {}}}}}",
                    random_.between(0, 1)));
    for (int i = 0; i < 10; ++i) add(fresh_pod(0.15), some_node());
    for (int i = 0; i < 3; ++i) kinds_.push_back(fresh_pod(0.3));
  }

  // A replica of one of a few kinds, so that what is kept gets used.
  kube::Pod replica() { return renamed(kinds_[random_.between(0, 2)]); }

  void add(kube::Pod pod, const std::string& node) {
    pod.node_name = node;
    if (random_.chance(0.8)) pod.started = kNow - (random_.between(0, 3) * 1h);
    cluster_.pods.put(std::move(pod));
  }

  void change_something() {
    const int action = random_.between(0, 19);
    if (action == 0)
      load_objects(cluster_, random_.node(random_.between(0, kNodes), /*bare_conditions=*/true));
    if (action == 1 && cluster_.nodes.all().size() > 1) cluster_.nodes.erase({"", some_node()});
    if (action == 2) load_objects(cluster_, random_.service("db"));
    if (action == 3 || action == 4) add(fresh_pod(0.4), some_node());
    if (action == 5 || action == 6) nominate(random_.chance(0.5) ? replica() : fresh_pod(0.2));
    if (action >= 7 && action <= 13 && !cluster_.pods.all().empty()) change_a_pod(action);
  }

  // Gives the node that was chosen, if any.
  std::string expect_agreement(const kube::Pod& pod) {
    const Explanation fast = placement::explain(planner_, std::make_shared<kube::Pod>(pod));
    const plain::Scene scene(cluster_, planner_.profile_for(pod), pod);
    if (const std::string rejection = plain::rejection(scene); !rejection.empty()) {
      RC_ASSERT(fast.why_not == fmt::format("0/{} nodes are available: {}.", scene.nodes.size(), rejection));
      return "";
    }
    RC_ASSERT(fast.nodes.size() == scene.nodes.size());
    std::vector<const kube::Node*> feasible;
    for (const placement::NodeVerdict& verdict : fast.nodes) {
      const kube::Node& node = *cluster_.nodes.find({"", verdict.node});
      RC_ASSERT(verdict.reasons == plain::verdict(scene, node).reasons);
      RC_ASSERT(verdict.changes.empty() == verdict.fits());
      if (verdict.fits()) feasible.push_back(&node);
    }
    RC_ASSERT(fast.chosen.empty() == feasible.empty());
    if (feasible.empty()) expect_the_same_victims(fast, scene);
    if (!feasible.empty()) expect_the_same_scores(fast, plain::scores(scene, feasible));
    return fast.chosen;
  }

  // A plan must be what placing the replicas one by one gives, and must leave no trace.
  void expect_a_true_plan() {
    const kube::Pod example = replica();
    const placement::ReplicaPlan batch = plan_replicas(planner_, {std::make_shared<kube::Pod>(example), 6});
    for (const std::string& node : batch.nodes) {
      RC_ASSERT(expect_agreement(renamed(example)) == node);
      add(renamed(example), node);
    }
    RC_ASSERT(batch.shortage.empty() == (batch.nodes.size() == 6));
    if (!batch.shortage.empty()) RC_ASSERT(expect_agreement(renamed(example)).empty());
  }

 private:
  // The fast one leaves out scores that are the same for every node.
  static void expect_the_same_scores(const Explanation& fast, const std::map<std::string, int64_t>& totals) {
    for (const placement::NodeVerdict& verdict : fast.nodes) {
      if (!verdict.fits()) continue;
      const int64_t behind = totals.at(fast.chosen) - totals.at(verdict.node);
      RC_ASSERT(behind >= 0);
      RC_ASSERT(fast.nodes.front().total - verdict.total == behind);
    }
  }

  static void expect_the_same_victims(const Explanation& fast, const plain::Scene& scene) {
    std::map<std::string, plain::Eviction> options;
    for (const kube::Node* node : scene.nodes) {
      if (const auto eviction = plain::eviction_from(scene, *node)) options[node->meta.key.name] = *eviction;
    }
    RC_ASSERT(fast.preempts_on.empty() == options.empty());
    if (options.empty()) return;
    const plain::Eviction& chosen = options.at(fast.preempts_on);
    RC_ASSERT(std::ranges::equal(fast.victims, chosen.victims, {},
                                 [](const kube::PodPtr& pod) { return pod.get(); }));
    RC_ASSERT(fast.budget_violations == chosen.violations);
    for (const auto& [node, other] : options) RC_ASSERT(!plain::is_better(other, chosen));
  }

  std::string some_node() { return fmt::format("n{}", random_.between(0, kNodes - 1)); }

  kube::Pod renamed(kube::Pod pod) {
    pod.meta.uid = pod.meta.key.name = fmt::format("pod{}", ++pods_made_);
    return pod;
  }

  kube::Pod fresh_pod(double rate) {
    const std::string spec =
        fmt::format("schedulerName: headroom, priority: {}", random_.between(-1, 2) * 100);
    return renamed(from_yaml(random_.pod("pod", rate, spec), kube::decode_pod));
  }

  void nominate(kube::Pod pod) {
    const std::string node = some_node();
    if (!cluster_.nodes.find({"", node})) return;
    pod.trouble_if_any = kube::PodTrouble{.nominated_node = node};
    cluster_.pods.put(std::move(pod));
  }

  void change_a_pod(int action) {
    const auto& all = cluster_.pods.all();
    kube::Pod pod = *std::next(all.begin(), random_.between(0, static_cast<int>(all.size()) - 1))->second;
    if (action <= 10 || pod.node_name.empty()) {
      cluster_.pods.erase(pod.meta.key);
      return;
    }
    if (action == 11) pod.meta.deleting = true;
    if (action == 12) pod.phase = kube::PodPhase::Succeeded;
    if (action == 13) pod.meta.labels = kube::Labels{{"app", random_.one_of({"web", "db"})}};
    cluster_.pods.put(std::move(pod));
  }

  RandomObjects random_{
      *rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<unsigned>()))};
  kube::Cluster cluster_;
  placement::Planner planner_{cluster_};
  std::vector<kube::Pod> kinds_;
  int pods_made_ = 0;
};

TEST(TheFastEngine, AgreesWithThePlainOneOnEveryVerdictScoreAndVictim) {
  expect_property([] {
    Trial trial;
    for (int step = 0; step < 30; ++step) {
      const kube::Pod pod = trial.replica();
      if (const std::string node = trial.expect_agreement(pod); !node.empty()) trial.add(pod, node);
      trial.change_something();
    }
    trial.expect_a_true_plan();
  });
}

}  // namespace
}  // namespace headroom::test
