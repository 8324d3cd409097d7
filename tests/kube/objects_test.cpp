#include "tests/support/objects.h"

#include <gmock/gmock.h>

#include "base/formats/json_writer.h"
#include "kube/cluster/indexes.h"
#include "tests/support/property.h"

namespace headroom::test {
namespace {

using kube::Quantity;
using testing::HasSubstr;

TEST(Quantity, ReadsEverySpellingExactly) {
  for (const auto& [text, canonical] :
       std::map<std::string, std::string>{{"50", "50"},
                                          {"50000m", "50"},
                                          {"5e1", "50"},
                                          {"+5E+1", "50"},
                                          {"1.5", "1500m"},
                                          {".5", "500m"},
                                          {"5.", "5"},
                                          {"2000", "2k"},
                                          {"1E", "1E"},
                                          {"1Ki", "1024"},
                                          {"1.5Gi", "1610612736"},
                                          {"-250u", "-250u"},
                                          {"0.0", "0"},
                                          {"0.1n", "1n"},
                                          {"-1e-20", "-1n"},
                                          {"9007199254740993", "9007199254740993"},
                                          {"1e999999", "1000000000E"},
                                          {"1.0000000000000000000001Ei", "1152921504606846976000115293n"}}) {
    EXPECT_EQ(quantity(text).text(), canonical) << text;
  }
  for (const char* bad : {"", "1K", "1 Gi", "Gi", "1e", "1.2.3", "NaN", "1gb", "--1"})
    EXPECT_FALSE(Quantity::parse(bad)) << bad;
}

TEST(Quantity, RoundsAwayFromZeroAndSaturates) {
  EXPECT_EQ(quantity("1n").milli(), 1);
  EXPECT_EQ(quantity("-1n").milli(), -1);
  EXPECT_EQ(quantity("1001m").whole(), 2);
  EXPECT_EQ(quantity("10P").milli(), INT64_MAX);
}

TEST(Quantity, ItsTextReadsBack) {
  expect_property(
      [](int64_t milli) { RC_ASSERT(quantity(Quantity::from_milli(milli).text()).milli() == milli); });
}

TEST(Selector, MatchesAsKubernetesDoes) {
  const kube::Labels labels{{"app", "web"}, {"gen", "3"}};
  for (const char* text :
       {"", "app=web", "app==web,gen", "app in (db, web)", "tier!=x", "tier notin (x)", "!tier", "gen>2"}) {
    EXPECT_TRUE(selector(text).matches(labels)) << text;
    EXPECT_EQ(selector(selector(text).text()), selector(text));
  }
  for (const char* text : {"app=db", "app!=web", "tier", "!app", "gen<3", "app>1", "app="}) {
    EXPECT_FALSE(selector(text).matches(labels)) << text;
  }
  for (const char* bad : {"=web", "app in web", "app in (a", "a b", "a=b,", "a=b;c"})
    EXPECT_FALSE(kube::Selector::parse(bad)) << bad;
}

TEST(Selector, AValueCannotSmuggleInARequirement) {
  EXPECT_EQ(error_of(decode_json(R"({"matchLabels": {"queue": "a,tenant=b"}})", kube::decode_label_selector)),
            R"(matchLabels.queue: "a,tenant=b" is not a label value)");
}

TEST(LabelIndex, AgreesWithAPlainScanThroughAnyChanges) {
  expect_property([] {
    kube::Store<kube::Pod> pods;
    kube::LabelIndex index(pods);
    for (int step = 0; step < 30; ++step) {
      kube::Pod pod = ready_pod(std::to_string(pick(0, 6)));
      pod.meta.key.ns = std::to_string(pick(0, 1));
      pod.meta.labels = kube::Labels{{"a", std::to_string(pick(0, 2))}, {pick(0, 1) == 0 ? "b" : "c", "1"}};
      if (pick(0, 3) == 0) {
        pods.erase(pod.meta.key);
      } else {
        pods.put(pod);
      }
      const kube::Selector wanted =
          selector(*rc::gen::element("a=1", "a in (0,0,2)", "a=0,b=1", "!b", "c=1"));
      std::vector<kube::PodPtr> expected;
      for (const auto& [key, known] : pods.all()) {
        if (key.ns == "0" && wanted.matches(*known->meta.labels)) expected.push_back(known);
      }
      RC_ASSERT(std::ranges::is_permutation(index.select("0", wanted), expected));
    }
  });
}

TEST(Node, ImageSizesThatWouldOverflowWhenAddedAreCapped) {
  for (const auto& [size, bytes] :
       {std::pair("9223372036854775807", int64_t{1} << 50U), std::pair("-1", int64_t{0})}) {
    const kube::Node node = from_yaml(
        fmt::format("status: {{images: [{{names: [app], sizeBytes: {}}}]}}", size), kube::decode_node);
    EXPECT_EQ(node.traits->images.at(0).bytes, bytes);
  }
}

std::string effective_cpu(const std::string& spec, const std::string& status = "") {
  const kube::Pod pod = from_yaml("{spec: {" + spec + "}, status: {" + status + "}}", kube::decode_pod);
  return kube::effective_requests(*pod.shape, *pod.allocation).at("cpu").text();
}

TEST(EffectiveRequests, CountsInitContainersSidecarsAndOverhead) {
  const std::string main = "containers: [{name: main, resources: {requests: {cpu: 1}}}], ";
  const std::string setup = "{resources: {requests: {cpu: 2}}}";
  const std::string sidecar = "{restartPolicy: Always, resources: {limits: {cpu: 500m}}}";
  EXPECT_EQ(effective_cpu(main + "initContainers: [" + sidecar + "]"), "1500m");
  EXPECT_EQ(effective_cpu(main + "initContainers: [" + setup + ", " + sidecar + "]"), "2");
  EXPECT_EQ(effective_cpu(main + "initContainers: [" + sidecar + ", " + setup + "]"), "2500m");
  EXPECT_EQ(effective_cpu(main + "resources: {requests: {cpu: 4}}, overhead: {cpu: 10m}"), "4010m");
}

TEST(EffectiveRequests, AResizeCountsAsItsLargerSide) {
  const std::string spec = "containers: [{name: main, resources: {requests: {cpu: 2}}}]";
  const auto granted = [](int cpu) {
    return fmt::format("containerStatuses: [{{name: main, resources: {{requests: {{cpu: {}}}}}}}]", cpu);
  };
  EXPECT_EQ(effective_cpu(spec, granted(3)), "3");
  EXPECT_EQ(effective_cpu(spec, granted(1)), "2");
  EXPECT_EQ(effective_cpu(spec, granted(1) + ", conditions: [{type: PodResizePending, reason: Infeasible}]"),
            "1");
}

TEST(Autoscaler, GetsTheApiServersDefaults) {
  EXPECT_EQ(make_hpa("web", "").spec,
            make_hpa("web", "minReplicas: 1, metrics: [" + cpu_metric(80) + "]").spec);
  EXPECT_EQ(make_hpa("web", "behavior: {}").spec, make_hpa("web", R"(behavior: {
      scaleUp: {stabilizationWindowSeconds: 0, selectPolicy: Max,
                policies: [{type: Pods, value: 4, periodSeconds: 15}, {type: Percent, value: 100, periodSeconds: 15}]},
      scaleDown: {policies: [{type: Percent, value: 100, periodSeconds: 15}]}})")
                                                      .spec);
}

TEST(Autoscaler, ASpecThatMakesNoSenseNamesThePlace) {
  for (const auto& [spec, error] : std::map<std::string, std::string>{
           {"minReplicas: 200", "spec.maxReplicas: must be at least 200"},
           {"minReplicas: 0", "spec.minReplicas: 0 needs an Object or External metric"},
           {"metrics: [{type: Pods}]", "spec.metrics[0]: a Pods metric needs pods"},
           {"metrics: [{type: Cpu}]", R"(spec.metrics[0].type: "Cpu" is not one of Resource)"},
           {"metrics: [" + external_metric("q", "Value", "10K") + "]",
            R"(target.value: "10K" is not a quantity)"},
           {"metrics: [" + external_metric("q", "Value", "0") + "]", "external.target: must be above zero"},
           {"behavior: {scaleUp: {policies: []}}", "spec.behavior.scaleUp.policies: needs at least one"},
           {"behavior: {scaleDown: {stabilizationWindowSeconds: 9999}}", "must be at most 3600"}}) {
    const kube::Autoscaler hpa = make_hpa("web", spec);
    EXPECT_THAT(hpa.spec_error, HasSubstr(error));
    EXPECT_EQ(hpa.spec.target.name, "web");
  }
}

TEST(Autoscaler, OnlyAnotherControllersStatusCountsAsForeign) {
  const auto writer = [](const std::string& entries) {
    const auto decode = [](JsonView json) {
      return kube::decode_autoscaler(json, kube::AutoscalerKind::Hpa);
    };
    return from_yaml("metadata: {managedFields: " + entries + "}", decode)
        .foreign_write.value_or(kube::ForeignWrite{"nobody"})
        .manager;
  };
  EXPECT_EQ(writer("[{manager: kubectl, fieldsV1: {'f:spec': {}}}]"), "nobody");
  EXPECT_EQ(writer("[{manager: headroom, fieldsV1: {'f:status': {'f:desiredReplicas': {}}}}]"), "nobody");
  EXPECT_EQ(
      writer(R"([{manager: audit, fieldsV1: {'f:status': {'f:conditions': {'k:{"type":"Audited"}': {}}}}}])"),
      "nobody");
  EXPECT_EQ(
      writer(
          R"([{manager: stock, fieldsV1: {'f:status': {'f:conditions': {'k:{"type":"AbleToScale"}': {}}}}}])"),
      "stock");
  EXPECT_EQ(writer("[{manager: stock, fieldsV1: {'f:status': {'f:currentReplicas': {}}}}]"), "stock");
  EXPECT_EQ(writer("null"), "anyone");
}

// Otherwise every sync would see a change, and write.
TEST(Autoscaler, AStatusReadsBackEqual) {
  const kube::MetricId object{kube::MetricType::Object,      "rps", "",
                              selector("a=b,c in (d,e),!f"), "",    kube::Reference{"v1", "Service", "web"}};
  const kube::AutoscalerStatus status{
      .current_replicas = 3,
      .last_scale = kNow,
      .metrics = {std::nullopt, kube::MetricStatus{object, {.value = quantity("1.5")}},
                  kube::MetricStatus{{kube::MetricType::ContainerResource, "cpu", "main"},
                                     {.utilization = 0}}},
      .conditions = {{"AbleToScale", "True", "Why", "Because", kNow}}};
  EXPECT_EQ(decode_json(to_text(kube::encode_autoscaler_status(status)), kube::decode_autoscaler_status),
            status);
}

}  // namespace
}  // namespace headroom::test
