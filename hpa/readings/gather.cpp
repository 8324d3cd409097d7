#include "hpa/readings/gather.h"

#include "hpa/decision/proposal.h"

namespace headroom::hpa {
namespace {

using kube::MetricType;
using kube::Quantity;
using metrics::ByPod;
using Pods = std::vector<kube::PodPtr>;

bool is_at_cpu_limit(const kube::Pod& pod, const std::string& name, int64_t used) {
  const auto container = std::ranges::find(pod.shape->containers, name, &kube::Container::name);
  if (container == pod.shape->containers.end()) return false;
  const auto limit = container->limits.find("cpu");
  return limit != container->limits.end() && Sum{used} * 100 >= Sum{limit->second.milli()} * 99;
}

// Each container is rounded up by itself. One that lacks the resource makes the whole pod missing.
std::optional<PodSample> sample_of(const metrics::Usage& usage, const kube::MetricId& metric,
                                   const kube::Pod& pod) {
  std::optional<Sum> total;
  Sum throttled = 0;
  for (const metrics::ContainerUsage& container : usage.containers) {
    if (!metric.container.empty() && container.name != metric.container) continue;
    const std::optional<int64_t> used = container.milli(metric.name);
    if (!used) return std::nullopt;
    total = total.value_or(0) + *used;
    if (metric.name == "cpu" && is_at_cpu_limit(pod, container.name, *used)) throttled += *used;
  }
  if (!total) return std::nullopt;
  return PodSample{saturate<int64_t>(*total), usage.time, usage.window, 2 * throttled > *total};
}

std::optional<PodSample> sample_of(Quantity value, const kube::MetricId& /*metric*/,
                                   const kube::Pod& /*pod*/) {
  return PodSample{value.milli()};
}

template <class Value>
Result<Reading> reading_of(const ByPod<Value>& samples, const kube::MetricId& metric, const Pods& pods) {
  Reading reading;
  reading.pods.reserve(pods.size());
  bool any_found = false;
  for (const kube::PodPtr& pod : pods) {
    const auto found = samples->find(pod->meta.key.name);
    any_found = any_found || found != samples->end();
    reading.pods.push_back(
        {pod, found == samples->end() ? std::nullopt : sample_of(found->second, metric, *pod)});
  }
  if (any_found || pods.empty()) return reading;
  return fail("no metrics returned from {} metrics API", metric.is_resource() ? "resource" : "custom");
}

Result<Reading> reading_of(const std::vector<Quantity>& values, const kube::MetricId& /*metric*/,
                           const Pods& pods) {
  Reading reading;
  for (const kube::PodPtr& pod : pods) reading.pods.push_back({pod});
  for (const Quantity value : values) reading.series.push_back(value.milli());
  return reading;
}

Result<Reading> reading_of(Quantity value, const kube::MetricId& metric, const Pods& pods) {
  return reading_of(std::vector{value}, metric, pods);
}

struct Gathering {
  std::vector<kube::MetricSpec> metrics;
  Pods pods;
  Readings readings;
  size_t outstanding = 0;
  std::function<void(Readings)> done;

  void set(size_t index, Result<Reading> reading) {
    readings[index] = std::move(reading);
    if (--outstanding == 0) done(std::move(readings));
  }
};

}  // namespace

void gather_readings(metrics::Source& source, std::vector<kube::MetricSpec> metrics,
                     const metrics::PodScope& scope, Pods pods, std::function<void(Readings)> done,
                     std::vector<std::optional<Result<Reading>>> known) {
  const size_t count = metrics.size();
  const auto gathering = std::make_shared<Gathering>(
      Gathering{std::move(metrics), std::move(pods), Readings(count), count, std::move(done)});
  for (size_t i = 0; i < count; ++i) {
    const kube::MetricId& id = gathering->metrics[i].id;
    const auto receive = [gathering, i](const auto& answer) {
      gathering->set(
          i, answer ? reading_of(*answer, gathering->metrics[i].id, gathering->pods) : fail(answer.error()));
    };
    std::optional<Result<Reading>> settled = i < known.size() ? std::move(known[i]) : std::nullopt;
    if (!id.selector_error.empty()) settled = fail(Error{id.selector_error});
    if (settled) {
      gathering->set(i, std::move(*settled));
      continue;
    }
    switch (id.type) {
      case MetricType::Resource:
      case MetricType::ContainerResource:
        source.pod_usage(scope, receive);
        break;
      case MetricType::Pods:
        source.pod_values(scope, {id.name, id.selector}, receive);
        break;
      case MetricType::Object:
        source.object_value(scope.ns, *id.described, {id.name, id.selector}, receive);
        break;
      case MetricType::External:
        source.external_values(scope.ns, {id.name, id.selector}, receive);
        break;
    }
  }
}

}  // namespace headroom::hpa
