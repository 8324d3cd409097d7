#include "hpa/readings.h"

#include <algorithm>

#include "hpa/decision/proposal.h"
#include "kube/cluster/owners.h"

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

int64_t total_of(kube::Quantity average, const kube::MetricSpec& metric, const kube::AutoscalerStatus& status,
                 ReplicaCounts replicas) {
  // The stock controller has divided by no replicas, so only the count that it chose tells.
  if (is_cast_artifact(average.milli()) && status.current_replicas == 0) {
    const Sum target = metric.target.average_value.value_or(kube::Quantity()).milli();
    return saturate<int64_t>(target * status.desired_replicas);
  }
  if (average.milli() == 0 || is_cast_artifact(average.milli())) return average.milli();
  // It was divided by the pods in existence, which the status does not give. Across a rescale, the count
  // from before it is the best guess.
  const bool at_rest = status.current_replicas == replicas.spec && status.desired_replicas == replicas.spec;
  const int32_t sharing = std::max(at_rest ? replicas.status : status.current_replicas, 1);
  // The average was rounded up. A total above the least that gives it could ask for one replica too many.
  return saturate<int64_t>(((Sum{average.milli()} - 1) * sharing) + 1);
}

struct Owner {
  bool is_target = false;
  Shared<kube::Reference> other;  // Empty too for a pod that the target may yet adopt, or may own unseen.
};

Owner owner_of(const kube::Cluster& cluster, const kube::Reference& target, const kube::Pod& pod) {
  const std::vector<kube::Reference> owners = kube::owners_of(cluster, pod);
  const auto is_target = [&](const kube::Reference& owner) {
    return kube::WorkloadId::of("", owner) == kube::WorkloadId::of("", target);
  };
  if (is_target(*pod.meta.controller) || std::ranges::any_of(owners, is_target)) return {.is_target = true};
  if (owners.empty()) return {};
  const kube::Reference& top = owners.back();
  const bool target_is_built_in = cluster.scales_of(target) != nullptr;
  // An operator may run its pods through custom objects, whose own owners are in no cache.
  const bool chain_is_whole = top.group() == "apps" || top.group() == "batch" || top.kind == target.kind;
  if (top.kind == kube::kReplicaSets.kind && target.kind != top.kind) return {};
  return target_is_built_in || chain_is_whole ? Owner{.other = top} : Owner();
}

void mark(const kube::Cluster& cluster, const kube::Reference& target, Reading& reading) {
  bool target_owns_any = false;
  const kube::Reference* controller = nullptr;
  Owner owner;
  for (MeasuredPod& measured : reading.pods) {
    if (std::exchange(controller, &*measured.pod->meta.controller) != &*measured.pod->meta.controller)
      owner = owner_of(cluster, target, *measured.pod);
    target_owns_any |= owner.is_target;
    measured.other_workload = owner.other;
  }
  // A custom kind may scale pods that it does not own at all.
  if (target_owns_any || cluster.scales_of(target) != nullptr) return;
  for (MeasuredPod& measured : reading.pods) measured.other_workload = {};
}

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

Result<Reading> published_reading(const kube::MetricSpec& metric, const kube::AutoscalerStatus& status,
                                  ReplicaCounts replicas, const std::vector<kube::PodPtr>& pods) {
  kube::MetricAmount shown;
  for (const std::optional<kube::MetricStatus>& published : status.metrics) {
    if (published && published->id == metric.id) shown = published->current;
  }
  if (!shown.value && !shown.average_value)
    return fail("the controller that scales it has published no reading");

  Reading reading;
  const bool per_pod = metric.id.is_per_pod();
  const kube::Quantity amount = shown.average_value.value_or(shown.value.value_or(kube::Quantity()));
  for (const kube::PodPtr& pod : pods)
    reading.pods.push_back({pod, per_pod ? std::optional(PodSample{amount.milli()}) : std::nullopt});
  if (!per_pod)
    reading.series = {shown.average_value ? total_of(amount, metric, status, replicas) : amount.milli()};
  return reading;
}

void mark_foreign_pods(const kube::Cluster& cluster, const kube::Reference& target, Readings& readings) {
  for (Result<Reading>& reading : readings) {
    if (reading) mark(cluster, target, *reading);
  }
}

}  // namespace headroom::hpa
