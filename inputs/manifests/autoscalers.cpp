#include "inputs/manifests/autoscalers.h"

#include "base/formats/json_writer.h"
#include "hpa/decision/settings.h"
#include "inputs/manifests/hpa_v1.h"
#include "inputs/manifests/validation.h"
#include "kube/objects/autoscaling/autoscaler.h"

namespace headroom::inputs {
namespace {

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

std::string with_current_spec(const Document& document) {
  if (document.id.api_version == "autoscaling/v1") return convert_hpa_v1(document.json);
  if (document.id.api_version == "autoscaling/v2beta1") return convert_hpa_v2beta1(document.json);
  return document.json.dump();
}

}  // namespace

std::string in_current_version(const Document& document, kube::AutoscalerKind kind) {
  if (!document.json["spec"].is_object()) document.json.reject("spec is required, and is a map");
  Json json = Json::parse(with_current_spec(document));
  json["apiVersion"] = kube::resource_of(kind).api_version();
  json["kind"] = document.id.kind;
  return to_text(json);
}

AdmittedAutoscaler admit_autoscaler(const Document& document, kube::AutoscalerKind kind) {
  std::string json = in_current_version(document, kind);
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
  return {std::move(autoscaler), std::move(json)};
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
