#include "tests/faults/scene.h"

#include "forecast/predictor.h"
#include "hpa/prediction/demand.h"

namespace headroom::test::faults {
namespace {

constexpr Resources kUsualUse{0.8, 400 * kMebibyte};
constexpr Resources kUsualUseOfWeb{0.2, 400 * kMebibyte};
constexpr double kDailyPeakOfWeb = 3;

std::string container(const char* requests, const char* limits = "", const char* more = "") {
  return fmt::format("containers: [{{name: main, resources: {{requests: {{{}}}, limits: {{{}}}}}, {}}}], ",
                     requests, limits, more);
}

vpa::UsageStats steady_week(Resources use) {
  vpa::UsageStats usage;
  vpa::ReplicaState replica;
  for (Time time = kNow - (7 * 24h); time < kNow; time += 5min)
    usage.add({time, use.cpu, use.memory}, replica);
  return usage;
}

// Its peak comes each day in the midst of the faults.
double past_cores_of_web(Time time) {
  const Duration of_day = (time - kNow + (30 * 24h)) % 24h;
  return of_day >= 15min && of_day < 35min ? kDailyPeakOfWeb : 2 * kUsualUseOfWeb.cpu;
}

void add_hpa(Truth& truth, const App& app, int32_t least, int32_t most) {
  kube::Autoscaler hpa =
      make_hpa(app.key.name,
               "metrics: [" + cpu_metric(50) +
                   "], behavior: {scaleUp: {policies: [{type: Pods, value: 2, periodSeconds: 120}]}, "
                   "scaleDown: {stabilizationWindowSeconds: 60, policies: [{type: Pods, value: 1, "
                   "periodSeconds: 90}]}}",
               app.is_predictive ? "headroom.dev/predictive: enabled" : "");
  hpa.spec.min_replicas = least;
  hpa.spec.max_replicas = most;
  truth.cluster.store(truth.objects.hpas, hpa);
  if (!app.is_predictive) return;
  static const std::string saved = [] {
    forecast::Predictor predictor;
    for (Time time = kNow - (4 * 24h); time < kNow; time += 1min)
      predictor.observe({time, past_cores_of_web(time)});
    return predictor.save();
  }();
  truth.cluster.store(truth.objects.load_histories,
                      {.meta = {{app.key.ns, kube::load_history_name(hpa.spec.target)}},
                       .saved = kNow,
                       .series = {{hpa::series_name(hpa.spec.metrics[0]), saved}}});
}

// It has both an HPA and a VPA.
void deploy_web(Truth& truth, Dice& dice) {
  App& web =
      truth.deploy({"shop", "web"}, 2, container("cpu: 1, memory: 512Mi", "memory: 768Mi") + "priority: 100");
  web.past = kUsualUseOfWeb;
  web.highest.cpu = kDailyPeakOfWeb;
  web.is_predictive = dice.chance(0.3);
  add_hpa(truth, web, 2, 10);
  add_vpa(truth, web, "InPlaceOrRecreate");
}

// It is resized in place, under a disruption budget.
void deploy_cache(Truth& truth, Dice& dice) {
  const std::string spec = dice.one_of(
      {container("cpu: 500m, memory: 512Mi", "memory: 1Gi"),
       container("cpu: 2500m, memory: 3Gi", "cpu: 4, memory: 4Gi"),
       container("cpu: 2, memory: 2Gi", "memory: 2Gi",
                 "image: eclipse-temurin, command: [java, -jar, app.jar]"),
       container("cpu: 2, memory: 2Gi", "memory: 3Gi", "command: [java, -Xmx1g, -jar, app.jar]")});
  App& cache = truth.deploy({"shop", "cache"}, dice.chance(0.15) ? 1 : 3, spec + "priority: 100");
  cache.past = kUsualUse;
  if (cache.template_size().requests.cpu >= 2 && dice.chance(0.3)) cache.starves_below = 1.9;
  add_vpa(truth, cache, "InPlaceOrRecreate");
  truth.cluster.store(truth.objects.disruption_budgets, {{cache.key, "cache"}, selector("app=cache")});
}

// It is Guaranteed, is sized by evictions, and has a quota and a LimitRange.
void deploy_queue(Truth& truth, Dice& dice) {
  const char* size = dice.one_of({"cpu: 500m, memory: 640Mi", "cpu: 2, memory: 2Gi"});
  truth.cluster.store(truth.objects.limit_ranges,
                      from_yaml("{metadata: {name: sizes, namespace: lab}, spec: {limits: [{type: Container, "
                                "min: {cpu: 100m, memory: 600Mi}, max: {cpu: 2, memory: 4Gi}}]}}",
                                kube::decode_limit_range));
  App& queue = truth.deploy({"lab", "queue"}, 3, container(size, size) + "priority: 100");
  queue.past = kUsualUse;
  add_vpa(truth, queue, "Recreate");
  truth.set_quota("lab", 10);
}

}  // namespace

kube::Node scene_node(const std::string& name) {
  return make_node(name, "cpu: 8, memory: 32Gi",
                   name == "d" ? "taints: [{key: spare, effect: NoSchedule}]" : "", "host: " + name);
}

void add_vpa(Truth& truth, const App& app, std::string_view mode, Time created) {
  const std::string yaml = fmt::format(R"(
metadata: {{name: {0}, uid: {0}, namespace: {1}}}
spec: {{targetRef: {{apiVersion: apps/v1, kind: Deployment, name: {0}}}, updatePolicy: {{updateMode: {2}}}}})",
                                       app.key.name, app.key.ns, mode);
  kube::VerticalAutoscaler vpa = from_yaml(yaml, kube::decode_vertical_autoscaler);
  vpa.meta.created = created;
  truth.cluster.store(truth.objects.vpas, std::move(vpa));
}

void set_scene(Truth& truth, Dice& dice) {
  truth.lends_by_forecast = dice.chance(0.7);
  for (const char* name : {"a", "b", "c", "d"}) truth.cluster.store(truth.objects.nodes, scene_node(name));
  deploy_web(truth, dice);
  deploy_cache(truth, dice);
  deploy_queue(truth, dice);
  // It gets its VPA during the run, and has no history.
  truth.deploy({"shop", "mail"}, 2,
               container("cpu: 500m, memory: 512Mi", "cpu: 1, memory: 768Mi") + "priority: 100");
  const App& apart = truth.deploy(
      {"shop", "apart"}, 1,
      container("cpu: 1, memory: 512Mi") +
          "priority: 50, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
          "[{topologyKey: host, labelSelector: {matchLabels: {app: apart}}}]}}");
  add_hpa(truth, apart, 1, 4);
  truth.deploy({"shop", "filler"}, 8,
               container("cpu: 2, memory: 512Mi") + "tolerations: [{key: spare, operator: Exists}]");
  App& batch =
      truth.deploy({"shop", "batch"}, 8, container("cpu: 1, memory: 512Mi"), ", headroom.dev/class: offline");
  batch.cores_each = true;
  batch.demand.cpu = dice.one_of({0.5, 1.2, 1.2});
  for (auto& [name, app] : truth.apps) {
    app.demand.memory = kUsualUse.memory;
    app.highest = larger(app.highest, larger(app.past, app.demand));
  }
}

vpa::PastUsage past_of(const App& app) {
  static const vpa::PastUsage steady{{"main", {steady_week(kUsualUse)}}};
  static const vpa::PastUsage of_web = [] {
    vpa::ContainerPast past{steady_week(kUsualUseOfWeb)};
    for (Time time = kNow - (7 * 24h); time < kNow; time += 20min)
      past.totals.cpu.push_back({time, past_cores_of_web(time), 2});
    return vpa::PastUsage{{"main", past}};
  }();
  if (app.past == Resources()) return {};
  return app.past == kUsualUse ? steady : of_web;
}

}  // namespace headroom::test::faults
