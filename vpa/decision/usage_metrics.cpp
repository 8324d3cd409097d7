#include "vpa/decision/usage_metrics.h"

#include "base/formats/yaml.h"
#include "kube/objects/autoscaling/autoscaler.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"

namespace headroom::vpa {
namespace {

constexpr kube::EnumNames<Resource, 2> kResourceNames{{"cpu", "memory"}};

UsageMetric decode_metric(JsonView json) {
  allow_only(json, "container resource type pods object external factor total");
  if (json["container"].view().empty() || !json["resource"])
    json.reject("container and resource are required");
  if (json["type"].view().ends_with("Resource")) json["type"].reject("must be Pods, Object or External");
  UsageMetric metric{json["container"].string(), kResourceNames.decode(json["resource"]),
                     kube::decode_metric_id(json), 1, json["total"].boolean()};
  if (!metric.id.selector_error.empty()) throw DecodeError(metric.id.selector_error);
  if (json["factor"]) metric.factor = kube::decode_quantity(json["factor"]).approximate();
  if (metric.factor <= 0) json["factor"].reject("must be above 0");
  if (metric.total && metric.id.is_per_pod()) json["total"].reject("a Pods metric is of one pod");
  return metric;
}

std::vector<UsageMetric> decode_metrics(JsonView json) {
  std::vector<UsageMetric> metrics;
  for (const JsonView item : json.is_object() ? std::vector{json} : json.items()) {
    UsageMetric metric = decode_metric(item);
    for (const UsageMetric& earlier : metrics) {
      if (earlier.container == metric.container && earlier.resource == metric.resource)
        item.reject(
            fmt::format("the {} of {} is given twice", name_of(metric.resource), quote(metric.container)));
    }
    metrics.push_back(std::move(metric));
  }
  return metrics;
}

}  // namespace

Result<std::vector<UsageMetric>> parse_usage_metrics(const std::string& text) {
  if (trim(text).empty()) return {};
  return yaml_to_json(text)
      .and_then([](const std::vector<std::string>& documents) -> Result<std::vector<UsageMetric>> {
        if (documents.size() > 1) return fail("it has several YAML documents, and not one list");
        return decode_json(documents.empty() ? "[]" : documents[0], decode_metrics);
      })
      .map_error([](const Error& error) {
        return Error{fmt::format("annotation {}: {}", kube::kUsageMetricsAnnotation, error.message)};
      });
}

}  // namespace headroom::vpa
