// The rules of safe sizing, over random workloads, through the updater, the webhook and a patch. What is held
// against the product is the truth that the test drew, and never the product's own figures.
#include "tests/support/property.h"
#include "tests/vpa/fixture.h"
#include "vpa/decision/sizing.h"
#include "vpa/decision/workload_advice.h"

namespace headroom::test {
namespace {

constexpr Resources kUnit{0.001, kMebibyte};

// One workload, as it really is.
struct Truth {
  std::string pod_spec;
  int replicas = 0;
  Duration history{};
  Resources level;  // What a pod uses.
  Resources peak;   // What the busiest replica came to, once.
  bool has_heap = false;
  bool requests_only = false;
  Resources max_allowed;  // 0 is none.
  std::shared_ptr<const kube::Autoscaler> hpa;
  std::vector<std::shared_ptr<const kube::LimitRange>> limit_ranges;

  bool has_evidence() const { return history >= 24h; }
};

Truth draw() {
  Truth truth{.replicas = pick(1, 5), .history = std::array{0h, 6h, 50h, 170h}.at(pick(0, 3))};
  const int kind = pick(0, 3);  // Guaranteed, equal memory, limits above requests, no limits.
  std::string requests;
  std::string limits;
  for (const Resource resource : kResources) {
    const int request = pick(200, 4000);
    const int limit = kind == 0 || (kind == 1 && resource == kMemory) ? request : request * pick(11, 40) / 10;
    const int peak = std::max(20, limit * pick(2, 90) / 100);
    truth.peak[resource] = peak * kUnit[resource];
    truth.level[resource] = std::max(20, peak / pick(1, 8)) * kUnit[resource];
    const auto entry = [&](int units) {
      return fmt::format("{}: {}, ", name_of(resource), quantity_text(resource, units * kUnit[resource]));
    };
    requests += entry(request);
    limits += kind == 3 ? "" : entry(limit);
    if (pick(0, 7) == 0) truth.max_allowed[resource] = pick(100, 4000) * kUnit[resource];
  }
  if (truth.history == 0h) truth.peak = truth.level;
  truth.has_heap = pick(0, 3) == 0;
  truth.requests_only = pick(0, 5) == 0;
  truth.pod_spec =
      fmt::format("containers: [{{name: main, image: {}, resources: {{requests: {{{}}}, limits: {{{}}}}}}}]",
                  truth.has_heap ? "openjdk" : "app", requests, limits);
  if (pick(0, 2) == 0) {
    kube::Autoscaler hpa = make_hpa("web", "metrics: [" + cpu_metric(pick(40, 90)) + "]");
    hpa.spec.min_replicas = pick(1, truth.replicas);
    hpa.spec.max_replicas = truth.replicas + pick(1, 10);
    truth.hpa = std::make_shared<kube::Autoscaler>(hpa);
  }
  if (kind != 3 && pick(0, 3) == 0) {
    truth.limit_ranges = {std::make_shared<kube::LimitRange>(from_yaml(
        R"({metadata: {name: range, namespace: shop}, spec: {limits: [{type: Container, min: {cpu: 150m},
                      max: {cpu: 16, memory: 16Gi}, maxLimitRequestRatio: {cpu: 5, memory: 4}}]}})",
        kube::decode_limit_range))};
  }
  return truth;
}

vpa::PastUsage past_of(const Truth& truth) {
  vpa::PastUsage past;
  vpa::ReplicaState usual;
  vpa::ReplicaState busiest;
  const Time peaked = kNow - (15min * pick(1, static_cast<int>(std::max<int64_t>(1, truth.history / 15min))));
  for (Time time = kNow - truth.history; time < kNow; time += 15min) {
    vpa::ContainerPast& main = past["main"];
    main.usage.add({time, truth.level.cpu, truth.level.memory}, usual);
    if (time == peaked) main.usage.add({time, truth.peak.cpu, truth.peak.memory}, busiest);
    for (const Resource resource : kResources)
      main.totals[resource].push_back({time, truth.replicas * truth.level[resource], truth.replicas});
  }
  return past;
}

vpa::Size size_of(const kube::PodShape& pod, Resource resource) {
  return vpa::size_of(pod.containers[0], resource);
}

// The rules that hold on every path. It gives whether anything was lowered.
bool expect_safe(const Truth& truth, const kube::PodShape& from, const kube::PodShape& to) {
  RC_LOG() << sizes(from) << " to " << sizes(to) << "\n";
  RC_ASSERT(kube::qos_class(from) != kube::QosClass::Guaranteed ||
            kube::qos_class(to) == kube::QosClass::Guaranteed);
  RC_ASSERT(!vpa::objection_to(to, {truth.limit_ranges}));
  bool lowered = false;
  for (const Resource resource : kResources) {
    const vpa::Size was = size_of(from, resource);
    const vpa::Size is = size_of(to, resource);
    RC_ASSERT((was.limit > 0) == (is.limit > 0));
    RC_ASSERT(!truth.requests_only || is.limit == was.limit);
    RC_ASSERT(is.request <= std::max(was.request, 40 * truth.peak[resource]));
    if (truth.max_allowed[resource] > 0) continue;
    if (is.request >= was.request && is.limit >= was.limit) continue;
    lowered = true;
    RC_ASSERT(truth.has_evidence());
    RC_ASSERT(is.limit >= std::min(was.limit, truth.peak[resource]));
    RC_ASSERT(is.request >= std::min(was.request, 0.99 * truth.level[resource]));
  }
  return lowered;
}

TEST(SizingSafety, HoldsForAPatchAndAskingAgainGivesTheSameSize) {
  int cuts = 0;
  expect_property([&] {
    Truth truth = draw();
    truth.max_allowed = {};
    const vpa::PastUsage past = past_of(truth);
    const auto size = [&](const kube::PodShape& pod) {
      return vpa::advise_workload({pod, truth.hpa, truth.limit_ranges, false, truth.requests_only}, past, {})
          .size(pod);
    };
    const kube::PodShape written = *make_pod("web", truth.pod_spec).shape;
    const kube::PodShape patched = size(written);
    cuts += expect_safe(truth, written, patched) ? 1 : 0;
    RC_ASSERT(sizes(size(patched)) == sizes(patched));
  });
  EXPECT_GT(cuts, 20);
}

TEST(SizingSafety, ATemplateIsSizedByItsOwnClassAndWhatItLeavesOutIsNotLoweredTooSoon) {
  const auto pod = [](const std::string& resources) {
    return *make_pod("web", "containers: [{name: main, resources: {" + resources + "}}]").shape;
  };
  const auto size = [&](int days, const std::string& written) {
    const vpa::PastUsage past{{"main", {steady_days(days, 0.1, 300 * kMebibyte)}}};
    vpa::PastUsage short_past;
    vpa::ReplicaState replica;
    short_past["main"].usage.add({kNow, 0.1, 300 * kMebibyte}, replica);
    return sizes(
        vpa::advise_workload({pod("limits: {cpu: 1, memory: 1Gi}")}, days > 0 ? past : short_past, {})
            .size(pod(written)));
  };
  EXPECT_EQ(size(0, ""), "main 1/1Gi");
  EXPECT_EQ(size(7, "requests: {cpu: 1, memory: 1Gi}"), "main 101m/301Mi");
}

// A VPA at work on the workload, while nodes go, quotas run out, pods come, and Headroom restarts.
class Trial : public VpaRig {
 public:
  Trial(const Truth& truth, const std::string& mode) : truth_(truth) {
    past = past_of(truth);
    deploy("web", truth.replicas, truth.pod_spec);
    written_ = *pods()[0]->shape;
    for (const Resource resource : kResources) {
      vpa::set_amount(usage["main"], resource, truth.level[resource]);
      lowest_[resource].request = size_of(written_, resource).request;
    }
    if (truth.hpa) cluster.hpas.put(*truth.hpa);
    for (const auto& range : truth.limit_ranges) cluster.limit_ranges.put(*range);
    kube::VerticalAutoscaler object = make_vpa("web", "updatePolicy: {updateMode: '" + mode + "'}");
    object.spec.policies["*"].requests_only = truth.requests_only;
    for (const Resource resource : kResources) {
      if (truth.max_allowed[resource] > 0)
        vpa::set_amount(object.spec.policies["*"].max, resource, truth.max_allowed[resource]);
    }
    apply(object);
    server.validate = [this](const kube::Pod& asked) {
      if (const kube::PodPtr present = cluster.pods.find(asked.meta.key))
        check_resize(*present, *asked.shape);
      return Result<>();
    };
  }

  void run(Duration length) {
    for (const Time end = loop.now() + length; loop.now() < end;) {
      for (int i = 0; i < 60; ++i) {
        run_for(5s);
        check_new_pods();
      }
      disturb();
    }
  }

  void check_resize(const kube::Pod& pod, const kube::PodShape& size) {
    cuts_in_place += check(pod, *pod.shape, size) ? 1 : 0;
    for (const Resource resource : kResources) {
      RC_ASSERT(truth_.max_allowed[resource] > 0 ||
                size_of(size, resource).request >= size_of(*pod.shape, resource).request / 2);
    }
    RC_ASSERT(!truth_.has_heap || size_of(size, kMemory).limit >= size_of(*pod.shape, kMemory).limit);
  }

  int cuts_in_place = 0;
  int cuts_of_new_pods = 0;

 private:
  struct Lowest {
    double request = 0;
    double before = 0;
    Time since;
    kube::ObjectKey first;  // The pod that got it first.
  };

  // No second pod goes below the last proven size until the first has run for ten minutes, or has gone.
  bool check(const kube::Pod& pod, const kube::PodShape& from, const kube::PodShape& to) {
    for (const Resource resource : kResources) {
      const double request = size_of(to, resource).request;
      Lowest& lowest = lowest_[resource];
      if (truth_.max_allowed[resource] > 0 || request >= size_of(from, resource).request) continue;
      const bool is_early = request < lowest.before && loop.now() - lowest.since < 10min - 5s;
      RC_ASSERT(!is_early || !cluster.pods.find(lowest.first));
      RC_ASSERT(request >= (is_early ? lowest.before : lowest.request) / 2);
      if (is_early || request < lowest.request)
        lowest = {request, is_early ? lowest.before : lowest.request, loop.now(), pod.meta.key};
    }
    return expect_safe(truth_, from, to);
  }

  void check_new_pods() {
    for (const kube::PodPtr& pod : pods()) {
      if (pod->meta.created == kNow || !seen_.insert(pod->meta.uid).second) continue;
      cuts_of_new_pods += check(*pod, written_, *pod->shape) ? 1 : 0;
    }
  }

  void disturb() {
    const int what = pick(0, 7);
    if (what == 0) restart();
    if (what == 1) cluster.nodes.put(make_node("a", "cpu: 100m, memory: 100Mi"));
    if (what == 2) cluster.nodes.put(make_node("a", "cpu: 64, memory: 256Gi"));
    if (what == 3) {
      const kube::ResourceList left{{"cpu", quantity("0")}, {"memory", quantity("0")}};
      cluster.quotas.put({{{"shop", "quota"}}, {left, left}});
    }
    if (what == 4) {
      const kube::ResourceList real =
          std::exchange(usage["main"], {{"cpu", quantity("1M")}, {"memory", quantity("1Ei")}});
      run_for(1min);
      usage["main"] = real;
    }
    if (what >= 5) server.remove(*pods()[0]);
  }

  const Truth& truth_;
  kube::PodShape written_;
  std::set<std::string> seen_;
  PerResource<Lowest> lowest_;
};

TEST(SizingSafety, HoldsForTheUpdaterAndTheWebhook) {
  int cuts_in_place = 0;
  int cuts_of_new_pods = 0;
  expect_property([&] {
    const Truth truth = draw();
    const std::string mode = std::array{"Auto", "InPlace", "Recreate", "Initial"}.at(pick(0, 3));
    RC_LOG() << mode << ", " << truth.replicas << " of " << truth.pod_spec << "\n";
    Trial trial(truth, mode);
    trial.run(90min);
    cuts_in_place += trial.cuts_in_place;
    cuts_of_new_pods += trial.cuts_of_new_pods;
  });
  EXPECT_GT(cuts_in_place, 30);
  EXPECT_GT(cuts_of_new_pods, 30);
}

TEST(SizingSafety, TheVpaAndTheCommandsAgreeOnOneHistory) {
  int compared = 0;
  expect_property([&] {
    Truth truth = draw();
    truth.max_allowed = {};
    if (truth.history == 0h) return;
    Trial trial(truth, "Off");
    trial.failing["pod_usage"] = {"the past is all that is known"};
    trial.run_for(1min);
    const vpa::WorkloadFacts facts{*trial.pods()[0]->shape, truth.hpa, truth.limit_ranges, false,
                                   truth.requests_only};
    RC_ASSERT(sizes(vpa::published_advice(facts, trial.vpa(), kNow).size(facts.pod)) ==
              sizes(vpa::advise_workload(facts, **trial.past, {}).size(facts.pod)));
    ++compared;
  });
  EXPECT_GT(compared, 50);
}

}  // namespace
}  // namespace headroom::test
