#include "inputs/manifests/autoscalers.h"

#include "base/formats/json_writer.h"
#include "base/text/text.h"
#include "hpa/decision/settings.h"
#include "kube/objects/autoscaling/autoscaler.h"

namespace headroom::inputs {
namespace {

constexpr std::string_view kPrefix = "autoscaling.alpha.kubernetes.io/";
constexpr const char* kCpuTarget = "targetCPUUtilizationPercentage";

Json copy(JsonView json) {
  return Json::parse(json.dump());
}

Json convert_target(JsonView source) {
  if (const JsonView value = source["targetAverageUtilization"]) {
    return {{"type", "Utilization"}, {"averageUtilization", copy(value)}};
  }
  for (const JsonView value : {source["targetAverageValue"], source["averageValue"]}) {
    if (value) return {{"type", "AverageValue"}, {"averageValue", copy(value)}};
  }
  return {{"type", "Value"}, {"value", copy(source["targetValue"])}};
}

Json convert_metric(JsonView metric) {
  const std::string_view field = kube::source_field(kube::kMetricTypes.decode(metric["type"]));
  const JsonView old = metric[field];
  Json source{{"target", convert_target(old)}};
  if (old["name"]) source["name"] = old["name"].view();
  if (old["container"]) source["container"] = old["container"].view();
  if (old["target"]) source["describedObject"] = copy(old["target"]);
  if (old["metricName"]) source["metric"]["name"] = old["metricName"].view();
  for (const JsonView selector : {old["selector"], old["metricSelector"]}) {
    if (selector) source["metric"]["selector"] = copy(selector);
  }
  return {{"type", metric["type"].view()}, {field, std::move(source)}};
}

// The annotation spells its fields as Go does, with a capital first.
Json with_api_spelling(const Json& json) {
  if (!json.is_structured()) return json;
  Json respelt(json.type());
  for (const auto& item : json.items()) {
    if (json.is_array()) {
      respelt.push_back(with_api_spelling(item.value()));
    } else if (const std::string& key = item.key(); !key.empty() && !item.value().is_null()) {
      respelt[lowercase(key.substr(0, 1)) + key.substr(1)] = with_api_spelling(item.value());
    }
  }
  return respelt;
}

Json from_annotation(JsonView object, std::string_view name, Json (*convert)(JsonView)) {
  const JsonView annotation = object["metadata"]["annotations"][fmt::format("{}{}", kPrefix, name)];
  return annotation ? annotation.value_or_reject(decode_json(annotation.view(), convert)) : Json();
}

// As autoscaling/v2, with what an older version keeps in annotations.
Json with_metrics(JsonView object, const Json& metrics) {
  const Json behavior =
      from_annotation(object, "behavior", [](JsonView json) { return with_api_spelling(copy(json)); });

  Json converted = copy(object);
  converted.erase("status");
  converted["spec"].erase(kCpuTarget);
  if (!metrics.empty()) converted["spec"]["metrics"] = metrics;
  if (!behavior.is_null()) converted["spec"]["behavior"] = behavior;
  for (const auto& [key, value] : object["metadata"]["annotations"].fields()) {
    if (key.starts_with(kPrefix)) converted["metadata"]["annotations"].erase(std::string(key));
  }
  return converted;
}

Json convert_hpa_v1(JsonView object) {
  const JsonView spec = object["spec"];
  allow_only(spec, "scaleTargetRef minReplicas maxReplicas targetCPUUtilizationPercentage");
  Json metrics =
      from_annotation(object, "metrics", [](JsonView list) { return Json(list.each(convert_metric)); });
  if (const JsonView cpu = spec[kCpuTarget]) {
    if (cpu.int32() < 1) cpu.reject("must be above zero");
    const Json target{{"type", "Utilization"}, {"averageUtilization", cpu.int32()}};
    metrics.push_back({{"type", "Resource"}, {"resource", {{"name", "cpu"}, {"target", target}}}});
  }
  return with_metrics(object, metrics);
}

// The fields of each map in a spec, by the name of the field that holds it or a list of it.
constexpr std::array<std::pair<std::string_view, std::string_view>, 17> kFields{{
    {"spec", "scaleTargetRef minReplicas maxReplicas metrics behavior"},
    {"scaleTargetRef", "apiVersion kind name"},
    {"metrics", "type resource containerResource pods object external"},
    {"resource", "name target"},
    {"containerResource", "name container target"},
    {"pods", "metric target"},
    {"object", "describedObject metric target"},
    {"external", "metric target"},
    {"describedObject", "apiVersion kind name"},
    {"metric", "name selector"},
    {"selector", "matchLabels matchExpressions"},
    {"matchExpressions", "key operator values"},
    {"target", "type value averageValue averageUtilization"},
    {"behavior", "scaleUp scaleDown"},
    {"scaleUp", "stabilizationWindowSeconds selectPolicy policies tolerance"},
    {"scaleDown", "stabilizationWindowSeconds selectPolicy policies tolerance"},
    {"policies", "type value periodSeconds"},
}};

void check_spelling(std::string_view name, JsonView json) {
  for (const auto& [holder, known] : kFields) {
    if (holder != name) continue;
    const bool is_list = name == "metrics" || name == "policies" || name == "matchExpressions";
    for (const JsonView map : is_list ? json.items() : std::vector{json}) {
      allow_only(map, known);
      for (const auto& [field, value] : map.fields()) check_spelling(field, value);
    }
  }
}

void check_amount(const kube::MetricSpec& metric, JsonView json) {
  const JsonView target = json[kube::source_field(metric.id.type)]["target"];
  const auto& [value, average, utilization] = metric.target;
  if (metric.id.is_resource()) {
    if (average.has_value() == utilization.has_value()) {
      target.reject("needs either averageUtilization or averageValue");
    }
  } else if (metric.id.type == kube::MetricType::Pods) {
    if (!average) target.reject("averageValue is required");
  } else if ((!value && !average) || (value && average && metric.id.type == kube::MetricType::External)) {
    target.reject("needs either value or averageValue");
  }
}

Json with_current_spec(const Document& document) {
  const JsonView object = document.json;
  if (document.id.api_version == "autoscaling/v1") return convert_hpa_v1(object);
  if (document.id.api_version != "autoscaling/v2beta1") return copy(object);
  return with_metrics(object, Json(object["spec"]["metrics"].each(convert_metric)));
}

}  // namespace

std::string in_current_version(const Document& document, kube::AutoscalerKind kind) {
  if (!document.json["spec"].is_object()) document.json.reject("spec is required, and is a map");
  Json json = with_current_spec(document);
  json["apiVersion"] = kube::resource_of(kind).api_version();
  json["kind"] = document.id.kind;
  return to_text(json);
}

kube::Autoscaler admit_autoscaler(std::string_view json, kube::AutoscalerKind kind) {
  JsonParser parser;
  const JsonView object = parser.parse(json);
  const JsonView spec = object["spec"];
  check_spelling("spec", spec);

  kube::Autoscaler autoscaler = kube::decode_autoscaler(object, kind);
  if (!autoscaler.spec_error.empty()) throw DecodeError(autoscaler.spec_error);
  const kube::Reference& target = autoscaler.spec.target;
  if (target.group().empty() && target.kind != kube::kReplicationControllers.kind) {
    spec["scaleTargetRef"].reject("apiVersion needs the target's API group, as in apps/v1");
  }
  for (size_t i = 0; const JsonView metric : spec["metrics"].items()) {
    check_amount(autoscaler.spec.metrics[i++], metric);
  }

  autoscaler.status = {};
  autoscaler.foreign_write.reset();
  autoscaler.pause.reset();
  autoscaler.annotations.erase(std::string(hpa::kJournalAnnotation));
  return autoscaler;
}

kube::VerticalAutoscaler admit_vpa(const Document& document) {
  const JsonView spec = document.json["spec"];
  allow_only(spec, "targetRef updatePolicy resourcePolicy recommenders startupBoost");
  allow_only(spec["updatePolicy"], "updateMode minReplicas evictionRequirements evictAfterOOMSeconds");
  allow_only(spec["resourcePolicy"], "containerPolicies");
  for (const JsonView policy : spec["resourcePolicy"]["containerPolicies"].items())
    allow_only(policy,
               "containerName mode minAllowed maxAllowed controlledResources controlledValues "
               "startupBoost oomBumpUpRatio oomMinBumpUp memoryAggregationIntervalSeconds "
               "memoryAggregationIntervalCount");
  kube::VerticalAutoscaler vpa = kube::decode_vertical_autoscaler(document.json);
  if (!vpa.spec_error.empty()) throw DecodeError(vpa.spec_error);
  vpa.pause.reset();
  return vpa;
}

}  // namespace headroom::inputs
