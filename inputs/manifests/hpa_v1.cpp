#include "inputs/manifests/hpa_v1.h"

#include "base/formats/json_writer.h"
#include "inputs/manifests/validation.h"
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

template <class Convert>
Json from_annotation(JsonView object, std::string_view name, Convert convert) {
  const JsonView annotation = object["metadata"]["annotations"][fmt::format("{}{}", kPrefix, name)];
  return annotation ? annotation.value_or_reject(decode_json(annotation.view(), convert)) : Json();
}

std::string with_metrics(JsonView object, const Json& metrics) {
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
  return to_text(converted);
}

}  // namespace

std::string convert_hpa_v1(JsonView object) {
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

std::string convert_hpa_v2beta1(JsonView object) {
  return with_metrics(object, Json(object["spec"]["metrics"].each(convert_metric)));
}

}  // namespace headroom::inputs
