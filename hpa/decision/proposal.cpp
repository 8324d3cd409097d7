#include "hpa/decision/proposal.h"

#include "kube/objects/requirements.h"

namespace headroom::hpa {
namespace {

using kube::Pod;
using kube::Quantity;
using kube::Readiness;

// Unlike Pod::serving, it counts a pod that is being deleted.
bool is_ready(const MeasuredPod& measured) {
  return measured.pod->phase == kube::PodPhase::Running && measured.pod->ready == kube::Readiness::True;
}

Result<Proposal> against_value(int64_t total, Quantity target, const Reading& reading,
                               const ProposalContext& context) {
  const double ratio = static_cast<double>(total) / static_cast<double>(target.milli());
  const kube::MetricAmount current{.value = Quantity::from_milli(total)};
  if (context.replicas.spec == 0) return Proposal{ceiling_count(ratio), ratio, current};
  if (context.tolerance.holds(ratio)) return Proposal{context.replicas.spec, ratio, current};
  if (reading.pods.empty()) return fail("no pods returned by selector while calculating replica count");
  const auto serving = static_cast<double>(std::ranges::count_if(reading.pods, is_ready));
  return Proposal{ceiling_count(ratio * serving), ratio, current};
}

Proposal against_average(int64_t total, Quantity target, const ProposalContext& context) {
  const int32_t replicas = context.replicas.status;
  const auto amount = static_cast<double>(total);
  const double ratio = amount / (static_cast<double>(target.milli()) * replicas);
  // With no replica the whole value is shown, where stock shows the lowest int64.
  const auto average = saturate<int64_t>(static_cast<Sum>(std::ceil(amount / std::max(replicas, 1))));
  return {
      context.tolerance.holds(ratio) ? replicas : ceiling_count(amount / static_cast<double>(target.milli())),
      ratio,
      {.average_value = Quantity::from_milli(average)}};
}

// A pod that is starting burns CPU that says nothing about the load.
bool is_cpu_unsettled(const Pod& pod, const PodSample& sample, const Settings& settings, Time now) {
  if (pod.ready == Readiness::NotReported || !pod.started) return true;
  if (*pod.started + settings.cpu_initialization > now) {
    return pod.ready == Readiness::False || sample.time < pod.ready_changed + sample.window;
  }
  return pod.ready == Readiness::False && *pod.started + settings.readiness_delay > pod.ready_changed;
}

std::string describe(const Pod& pod) {
  const kube::Reference& owner = *pod.meta.controller;
  return owner.kind.empty() ? pod.meta.key.name
                            : fmt::format("{} (of {} {})", pod.meta.key.name, owner.kind, owner.name);
}

struct Tally {
  int32_t pods = 0;
  Sum usage = 0;
  Sum requests = 0;

  void add(Sum used, Sum requested) { *this = *this + Tally{1, used, requested}; }
  Tally operator+(const Tally& other) const {
    return {pods + other.pods, usage + other.usage, requests + other.requests};
  }
};

// A target per pod: a percentage of its requests, or an amount.
struct Target {
  bool is_utilization = false;
  int64_t amount = 0;

  // Whole percent or whole milli-units, rounded down.
  int64_t level(const Tally& tally) const {
    return is_utilization ? saturate<int32_t>(tally.usage * 100 / tally.requests)
                          : saturate<int64_t>(tally.usage / tally.pods);
  }

  double ratio(const Tally& tally) const {
    return static_cast<double>(level(tally)) / static_cast<double>(amount);
  }

  // What a pod with no sample is taken to use, so that it speaks against scaling down.
  Sum cautious_usage(Sum request) const {
    return is_utilization ? request * std::max<int64_t>(100, amount) / 100 : amount;
  }
};

struct PodClasses {
  Tally ready;
  Tally unready;  // With no usage.
  Tally missing;  // With cautious usage.
};

Result<PodClasses> classify(const kube::MetricId& metric, const Target& target, const Reading& reading,
                            const ProposalContext& context) {
  PodClasses classes;
  const kube::PodShape* shape = nullptr;
  Result<Sum> request = 0;
  for (const MeasuredPod& measured : reading.pods) {
    const auto& [pod, sample, other_workload] = measured;
    if (target.is_utilization && std::exchange(shape, &*pod->shape) != &*pod->shape)
      request = request_of(*pod, metric);
    if (!request) return fail(request.error());
    const PodCategory category = category_of(measured, metric, context.settings, context.now);
    if (category == PodCategory::Pending || category == PodCategory::Unsettled) {
      classes.unready.add(0, *request);
    } else if (category == PodCategory::Counted) {
      classes.ready.add(sample->milli, *request);
    } else if (category == PodCategory::Unmeasured) {
      classes.missing.add(target.cautious_usage(*request), *request);
    }
  }
  return classes;
}

int32_t replicas_for(const PodClasses& classes, const Target& target, const ProposalContext& context) {
  const int32_t current = context.replicas.spec;
  const double ratio = target.ratio(classes.ready);
  if (classes.missing.pods == 0 && (classes.unready.pods == 0 || ratio <= 1)) {
    return context.tolerance.holds(ratio) ? current : ceiling_count(ratio * classes.ready.pods);
  }
  // Pods without a usable sample are filled in against the move, which stands only if it survives that.
  Tally filled = classes.ready;
  if (ratio < 1) filled = filled + classes.missing;
  if (ratio > 1) filled = filled + classes.unready + Tally{classes.missing.pods, 0, classes.missing.requests};
  const double cautious = target.ratio(filled);
  if (context.tolerance.holds(cautious) || (ratio < 1 && cautious > 1) || (ratio > 1 && cautious < 1))
    return current;
  const int32_t replicas = ceiling_count(cautious * filled.pods);
  return (cautious < 1 && replicas > current) || (cautious > 1 && replicas < current) ? current : replicas;
}

Result<Target> target_of(const kube::MetricSpec& metric) {
  if (metric.target.average_value) return Target{false, metric.target.average_value->milli()};
  if (!metric.id.is_resource()) return fail("the target of a Pods metric needs averageValue");
  if (metric.target.utilization) return Target{true, *metric.target.utilization};
  return fail("the target of a resource metric needs averageUtilization or averageValue");
}

Result<Proposal> propose_from_total(const kube::MetricSpec& metric, const Reading& reading,
                                    const ProposalContext& context) {
  Sum sum = 0;
  for (const int64_t value : reading.series) sum += value;
  const auto total = saturate<int64_t>(sum);
  // An External metric goes by which field is set. For an Object metric the type must agree.
  const bool external = metric.id.type == kube::MetricType::External;
  if (metric.target.average_value && (external || metric.target_type == kube::TargetType::AverageValue)) {
    return against_average(total, *metric.target.average_value, context);
  }
  if (metric.target.value && (external || metric.target_type == kube::TargetType::Value)) {
    return against_value(total, *metric.target.value, reading, context);
  }
  return fail("the target needs type Value with value, or type AverageValue with averageValue");
}

Result<Proposal> propose_from_pods(const kube::MetricSpec& metric, const Reading& reading,
                                   const ProposalContext& context) {
  const Result<Target> target = target_of(metric);
  if (!target) return fail(target.error());
  if (reading.pods.empty()) return fail("no pods returned by selector while calculating replica count");
  const Result<PodClasses> classes = classify(metric.id, *target, reading, context);
  if (!classes) return fail(classes.error());
  const Tally& ready = classes->ready;
  if (ready.pods == 0) return fail("did not receive metrics for targeted pods (pods might be unready)");
  if (target->is_utilization && ready.requests == 0)
    return fail("the pods' requests for {} are zero", metric.id.name);

  Proposal proposal{replicas_for(*classes, *target, context), target->ratio(ready)};
  proposal.current.average_value = kube::Quantity::from_milli(saturate<int64_t>(ready.usage / ready.pods));
  if (target->is_utilization) proposal.current.utilization = saturate<int32_t>(target->level(ready));
  return proposal;
}

}  // namespace

Tolerance tolerance_of(const kube::AutoscalerSpec& spec, const Settings& settings) {
  const auto of = [&](const kube::ScalingRules& rules) {
    return rules.tolerance ? rules.tolerance->approximate() : settings.tolerance;
  };
  if (!spec.behavior) return {settings.tolerance, settings.tolerance};
  return {of(spec.behavior->down), of(spec.behavior->up)};
}

Result<Proposal> propose(const kube::MetricSpec& metric, const Reading& reading,
                         const ProposalContext& context) {
  Result<Proposal> proposal = metric.id.is_per_pod() ? propose_from_pods(metric, reading, context)
                                                     : propose_from_total(metric, reading, context);
  if (proposal) proposal->replicas = std::max(proposal->replicas, 0);
  return proposal;
}

PodCategory category_of(const MeasuredPod& measured, const kube::MetricId& metric, const Settings& settings,
                        Time now) {
  const auto& [pod, sample, other_workload] = measured;
  if (pod->meta.deleting) return PodCategory::Leaving;
  if (pod->phase == kube::PodPhase::Failed) return PodCategory::Finished;
  if (pod->phase == kube::PodPhase::Pending) return PodCategory::Pending;
  if (!sample) return PodCategory::Unmeasured;
  const bool is_cpu = metric.is_resource() && std::string_view(metric.name) == "cpu";
  return is_cpu && is_cpu_unsettled(*pod, *sample, settings, now) ? PodCategory::Unsettled
                                                                  : PodCategory::Counted;
}

Result<Sum> request_of(const Pod& pod, const kube::MetricId& metric) {
  const kube::PodShape& shape = *pod.shape;
  if (metric.container.empty() && !shape.pod_requests.empty()) {
    if (const auto whole_pod = kube::amount_of(kube::effective_requests(shape), metric.name))
      return whole_pod->milli();
    return fail("missing pod-level request for {} in Pod {}", metric.name, describe(pod));
  }
  std::optional<Sum> total;
  for (const kube::Container* container : kube::lasting_containers(shape)) {
    if (!metric.container.empty() && container->name != metric.container) continue;
    const auto request = kube::amount_of(container->requests, metric.name);
    if (!request)
      return fail("missing request for {} in container {} of Pod {}", metric.name, container->name,
                  describe(pod));
    total = total.value_or(0) + request->milli();
  }
  if (!total) return fail("container {} not found in Pod {}", metric.container, describe(pod));
  return *total;
}

}  // namespace headroom::hpa
