#include "vpa/usage/gather.h"

#include <algorithm>

#include "base/formats/yaml.h"
#include "kube/objects/autoscaling/autoscaler.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"

namespace headroom::vpa {
namespace {

using kube::Quantity;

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

struct Gathering {
  Readings readings;
  size_t awaited = 0;
  std::function<void(const Readings&)> done;
};

// A callback that has `take` put a good answer into the readings.
template <class Answer, class Take>
Callback<Answer> into(const std::shared_ptr<Gathering>& gathering, std::string what, Take take) {
  return [gathering, name = std::move(what), take](const Result<Answer>& answer) {
    if (answer) take(gathering->readings, *answer);
    if (!answer) {
      gathering->readings.error = std::max(gathering->readings.error,
                                           fmt::format("cannot read {}: {}", name, answer.error().message));
    }
    if (--gathering->awaited == 0) gathering->done(gathering->readings);
  };
}

double for_one_replica(const std::vector<Quantity>& series, bool total, int32_t replicas) {
  double amount = 0;
  for (const Quantity value : series)
    amount = total ? amount + (value.approximate() / std::max(replicas, 1))
                   : std::max(amount, value.approximate());
  return amount;
}

}  // namespace

Result<std::vector<UsageMetric>> parse_usage_metrics(const std::string& text) {
  if (trim(text).empty()) return {};
  return yaml_annotation_to_json(text)
      .and_then([](const std::vector<std::string>& documents) -> Result<std::vector<UsageMetric>> {
        if (documents.size() > 1) return fail("it has several YAML documents, and not one list");
        return decode_json(documents.empty() ? "[]" : documents[0], decode_metrics);
      })
      .map_error([](const Error& error) {
        return Error{fmt::format("annotation {}: {}", kube::kUsageMetricsAnnotation, error.message)};
      });
}

std::optional<double> UsageOverride::of(const std::string& pod) const {
  if (for_all) return *for_all * metric.factor;
  if (!by_pod || !by_pod->contains(pod)) return std::nullopt;
  return by_pod->at(pod).approximate() * metric.factor;
}

void gather(metrics::Source& source, const metrics::PodScope& pods, int32_t replicas,
            const std::vector<UsageMetric>& usage_overrides, std::function<void(const Readings&)> done) {
  const auto gathering =
      std::make_shared<Gathering>(Gathering{{}, usage_overrides.size() + 1, std::move(done)});
  for (const UsageMetric& usage_override : usage_overrides)
    gathering->readings.usage_overrides.push_back({usage_override});
  for (size_t i = 0; i < usage_overrides.size(); ++i) {
    const kube::MetricId& id = usage_overrides[i].id;
    const metrics::Metric metric{id.name, id.selector};
    const auto take_series = [i, replicas](Readings& readings, const std::vector<Quantity>& series) {
      readings.usage_overrides[i].for_all =
          for_one_replica(series, readings.usage_overrides[i].metric.total, replicas);
    };
    if (id.type == kube::MetricType::Pods) {
      const auto take = [i](Readings& readings, const auto& values) {
        readings.usage_overrides[i].by_pod = values;
      };
      source.pod_values(pods, metric, into<metrics::ByPod<Quantity>>(gathering, id.name, take));
    } else if (id.type == kube::MetricType::Object) {
      const auto take = [take_series](Readings& readings, Quantity value) { take_series(readings, {value}); };
      source.object_value(pods.ns, *id.described, metric, into<Quantity>(gathering, id.name, take));
    } else {
      source.external_values(pods.ns, metric, into<std::vector<Quantity>>(gathering, id.name, take_series));
    }
  }
  const auto take = [](Readings& readings, const auto& usage) { readings.usage = usage; };
  source.pod_usage(pods, into<metrics::ByPod<metrics::Usage>>(gathering, "resource metrics", take));
}

}  // namespace headroom::vpa
