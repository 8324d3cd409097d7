#include "insight/workloads/scaling/prediction_steps.h"

#include "base/text/text.h"
#include "hpa/decision/settings.h"
#include "hpa/key.h"
#include "insight/workloads/commands.h"

namespace headroom::insight {
namespace {

// An owner, such as KEDA's ScaledObject, puts back an HPA that is changed or deleted.
bool is_owned(const kube::Autoscaler& autoscaler) {
  return !autoscaler.meta.controller->name.empty();
}

std::string owner_text(const kube::Autoscaler& autoscaler) {
  return fmt::format("the {} {}", autoscaler.meta.controller->kind, autoscaler.meta.controller->name);
}

std::string raise_mode(const kube::ObjectKey& release) {
  return fmt::format(
      "helm upgrade {} manifests/chart -n {} --reset-then-reuse-values --set hpa.mode=autoscalers --wait",
      shell_word(release.name), shell_word(release.ns));
}

}  // namespace

bool is_left_to_another(const kube::Autoscaler& autoscaler) {
  if (autoscaler.kind != kube::AutoscalerKind::Hpa) return false;
  if (autoscaler.foreign_write) return !autoscaler.foreign_write->superseded;
  return autoscaler.status.conditions.empty();
}

SuggestedSteps steps_to_adopt(const kube::Autoscaler& hpa, const std::optional<kube::ObjectKey>& release) {
  const kube::ObjectKey& key = hpa.meta.key;
  if (is_owned(hpa)) {
    return {fmt::format("replace {}, which owns hpa/{}, by an Autoscaler", owner_text(hpa), key.name)};
  }
  SuggestedSteps steps{
      fmt::format("move hpa/{} to an Autoscaler, which Headroom scales if the chart's hpa.mode is "
                  "autoscalers, auto or manage",
                  key.name)};
  if (!kube::is_valid_name(key.name)) return steps;
  if (release) {
    steps.what += "; run helm in Headroom's source tree";
    steps.commands.push_back(raise_mode(*release));
  }
  steps.commands.push_back(fmt::format("headroom adopt hpa/{}{} | kubectl apply -f -", key.name,
                                       key.ns.empty() ? "" : " -n " + shell_word(key.ns)));
  steps.commands.push_back(fmt::format(
      "{} && {}",
      kubectl(
          "wait", kube::WorkloadId{key.ns, "autoscalers.headroom.dev", key.name},
          R"(--for='jsonpath={.status.conditions[?(@.type=="AbleToScale")].reason}=TargetHasHPA' --timeout=2m)"),
      kubectl("delete", hpa, "")));
  return steps;
}

SuggestedSteps steps_to_predict(const kube::Autoscaler& autoscaler, bool managed,
                                const std::optional<kube::ObjectKey>& release) {
  const std::string annotation = fmt::format("{}=enabled", hpa::kPredictiveAnnotation);
  if (is_owned(autoscaler)) {
    const std::string annotate = fmt::format("annotate {} with {}", owner_text(autoscaler), annotation);
    if (managed) return {annotate + ", so that its HPA gets that too"};
    return {annotate +
            ", and have it scale on Headroom's gauge headroom_hpa_predicted_replicas, with a threshold of 1"};
  }
  SuggestedSteps steps = managed ? SuggestedSteps() : steps_to_adopt(autoscaler, release);
  if (hpa::read_tuning(autoscaler.annotations).predictive == hpa::Predictive::Enabled && !managed)
    return steps;
  steps.what = fmt::format("annotate {} with {}{}{}", hpa::key_of(autoscaler).text(), annotation,
                           managed ? "" : ", and ", steps.what);
  if (std::string annotate = kubectl("annotate", autoscaler, "--overwrite " + annotation); !annotate.empty())
    steps.commands.insert(steps.commands.begin(), std::move(annotate));
  return steps;
}

}  // namespace headroom::insight
