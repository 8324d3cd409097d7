#include "hpa/decision/proposal.h"

#include "hpa/decision/arithmetic.h"

namespace headroom::hpa {
namespace {

using kube::Quantity;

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

}  // namespace

Tolerance tolerance_of(const kube::AutoscalerSpec& spec, const Settings& settings) {
  const auto of = [&](const kube::ScalingRules& rules) {
    return rules.tolerance ? rules.tolerance->approximate() : settings.tolerance;
  };
  if (!spec.behavior) return {settings.tolerance, settings.tolerance};
  return {of(spec.behavior->down), of(spec.behavior->up)};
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

Result<Proposal> propose(const kube::MetricSpec& metric, const Reading& reading,
                         const ProposalContext& context) {
  Result<Proposal> proposal = metric.id.is_per_pod() ? propose_from_pods(metric, reading, context)
                                                     : propose_from_total(metric, reading, context);
  if (proposal) proposal->replicas = std::max(proposal->replicas, 0);
  return proposal;
}

}  // namespace headroom::hpa
