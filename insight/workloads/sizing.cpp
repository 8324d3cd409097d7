#include "insight/workloads/sizing.h"

#include "base/text/text.h"
#include "base/text/wording.h"
#include "insight/workloads/commands.h"
#include "insight/workloads/wording.h"
#include "vpa/status_builder.h"

namespace headroom::insight {
namespace {

using Lines = std::vector<std::string>;
using Vpa = kube::VerticalAutoscaler;
using kube::Condition;
using kube::UpdateMode;

std::string object_of(const Vpa& vpa) {
  return "vpa/" + vpa.meta.key.name;
}

const Condition* condition_if(const Vpa& vpa, std::string_view type, bool holds = true) {
  const Condition* found = vpa.status.condition(type);
  return found != nullptr && found->status == (holds ? "True" : "False") ? found : nullptr;
}

std::optional<double> request_of(const kube::Pod& pod, const std::string& name, Resource resource) {
  for (const kube::Container* container : kube::lasting_containers(*pod.shape)) {
    if (container->name == name && container->requests.contains(name_of(resource)))
      return vpa::amount_in(container->requests, resource);
  }
  return std::nullopt;
}

std::vector<ContainerAdvice> advice_of(const Vpa& vpa, const Pods& pods) {
  const kube::PodPtr newest = kube::newest_of(pods);
  std::vector<ContainerAdvice> advice;
  const kube::Rationale rationale = vpa.rationale.unpack();
  for (const auto& [container, advised] : vpa.status.recommendation) {
    for (const Resource resource : kResources) {
      const std::string name(name_of(resource));
      if (!advised.target.contains(name)) continue;
      const auto why = rationale.find(container);
      advice.push_back({container, name, newest ? request_of(*newest, container, resource) : std::nullopt,
                        vpa::amount_in(advised.target, resource),
                        vpa::amount_in(advised.lower_bound, resource),
                        vpa::amount_in(advised.upper_bound, resource),
                        why == rationale.end() ? "" : value_of(why->second.reasons, name)});
    }
  }
  return advice;
}

bool is_left_to_upstream(const Vpa& vpa) {
  const Condition* updates = vpa.status.condition(vpa::kPodsUpToDate);
  if (updates != nullptr) return updates->reason.starts_with("Upstream");
  return vpa.foreign_write != Time() && vpa.rationale.empty();
}

// It follows "is".
std::string summary_of(const Vpa& vpa, Time now) {
  if (!vpa.spec_error.empty() || condition_if(vpa, vpa::kConfigUnsupported) != nullptr) return "not sizing";
  if (const std::optional<Paused> pause = pause_of(vpa, now)) return pause->summary;
  if (vpa.status.recommendation.empty()) return "without a recommendation so far";
  if (vpa.spec.mode == UpdateMode::Off) return "only recommending";
  const Condition* outdated = condition_if(vpa, vpa::kPodsUpToDate, false);
  if (outdated != nullptr && outdated->reason == "Paused") return "paused, with the whole cluster";
  if (outdated != nullptr)
    return outdated->reason == "Updating" || outdated->reason == "GradualCut" ? "resizing its pods"
                                                                              : "waiting to resize its pods";
  if (condition_if(vpa, vpa::kRecommendationLimited) != nullptr)
    return "unable to give its pods the size that they need";
  if (vpa.spec.mode == UpdateMode::Initial) return "sizing new pods only";
  return condition_if(vpa, vpa::kPodsUpToDate) == nullptr ? "recommending sizes"
                                                          : "content with its pods' sizes";
}

Lines tell_advice(const std::vector<ContainerAdvice>& all) {
  Lines lines;
  for (const ContainerAdvice& advice : all) {
    const auto text = advice.resource == "cpu" ? cores_text : bytes_text;
    std::string line =
        fmt::format("{} should request {} of {}", advice.container, text(advice.target), advice.resource);
    if (advice.requested) line += ", and has " + text(*advice.requested);
    line += ".";
    if (advice.upper_bound > advice.lower_bound)
      line += fmt::format(" From {} to {} will do.", text(advice.lower_bound), text(advice.upper_bound));
    lines.push_back(advice.reason.empty() ? line : line + " " + sentence(advice.reason));
  }
  return lines;
}

std::string_view mode_text(UpdateMode mode) {
  if (mode == UpdateMode::Off) return "no pod is changed";
  if (mode == UpdateMode::Initial) return "a pod is sized only as it is created";
  if (mode == UpdateMode::InPlace) return "a pod is resized in place, and never evicted";
  if (mode == UpdateMode::Recreate) return "a pod is evicted, and its replacement is sized";
  return "a pod is resized in place where it can be, and evicted where not";
}

}  // namespace

std::optional<Paused> pause_of(const Vpa& vpa, Time now) {
  if (!vpa.pause || is_left_to_upstream(vpa)) return std::nullopt;
  const std::string resume = headroom_command("resume", kube::target_of(vpa));
  return describe_pause(vpa.pause, {.object = object_of(vpa), .resume = resume}, now);
}

std::optional<Trouble> pause_trouble(const Vpa& vpa, Time now) {
  const kube::PausePtr pause = kube::in_force(vpa.pause, now);
  if (!pause || !is_left_to_upstream(vpa) || vpa.spec.mode == UpdateMode::Off) return std::nullopt;
  return Trouble{
      Trouble::Kind::NoEffect,
      object_of(vpa),
      "its pause has no effect, because another VPA controller sizes its pods",
      pause->since.value_or(vpa.meta.created),
      fmt::format("set its updateMode to Off, and later back to {}", kube::kUpdateModes[vpa.spec.mode]),
      {kubectl("patch", kube::WorkloadId{vpa.meta.key.ns, "vpa", vpa.meta.key.name},
               R"(--type=merge -p '{"spec":{"updatePolicy":{"updateMode":"Off"}}}')")}};
}

Sizing sizing_of(const Vpa& vpa, const Pods& pods, Time now) {
  return {object_of(vpa), vpa.spec_error.empty() ? std::string(kube::kUpdateModes[vpa.spec.mode]) : "Invalid",
          advice_of(vpa, pods), summary_of(vpa, now)};
}

std::vector<Trouble> troubles_of(const Vpa& vpa) {
  if (!vpa.spec_error.empty())
    return {{Trouble::Kind::Misconfigured, object_of(vpa), "its spec is invalid: " + vpa.spec_error,
             vpa.meta.created}};
  std::vector<Trouble> troubles;
  const auto add = [&](Trouble::Kind kind, const Condition* condition) {
    if (condition != nullptr)
      troubles.push_back({kind, object_of(vpa), condition->message, condition->since});
  };
  add(Trouble::Kind::Misconfigured, condition_if(vpa, vpa::kConfigUnsupported));
  add(Trouble::Kind::Misconfigured, condition_if(vpa, vpa::kSettingsIgnored));
  add(Trouble::Kind::NoMetrics, condition_if(vpa, vpa::kUsageUnavailable));
  add(Trouble::Kind::NotSized, condition_if(vpa, vpa::kRecommendationLimited));
  const Condition* outdated = condition_if(vpa, vpa::kPodsUpToDate, false);
  if (outdated != nullptr && !vpa::is_routine(outdated->reason) && outdated->reason != "Paused" &&
      !outdated->reason.starts_with("Upstream"))
    add(Trouble::Kind::NotSized, outdated);
  return troubles;
}

Reasoning reasoning_of(const Vpa& vpa, const Pods& pods, Time now) {
  const Sizing sizing = sizing_of(vpa, pods, now);
  Reasoning reasoning{sizing.object, fmt::format("{} is {}.", sizing.object, sizing.summary)};
  const auto messages = [&](std::initializer_list<const Condition*> conditions) {
    Lines lines;
    for (const Condition* condition : conditions) {
      if (condition != nullptr && !condition->message.empty()) lines.push_back(sentence(condition->message));
    }
    return lines;
  };
  if (!vpa.spec_error.empty()) {
    reasoning.add("Trouble", {sentence(troubles_of(vpa).front().message)});
    return reasoning;
  }
  reasoning.add(
      "Trouble",
      messages({condition_if(vpa, vpa::kConfigUnsupported), condition_if(vpa, vpa::kUsageUnavailable),
                condition_if(vpa, vpa::kFetchingHistory), condition_if(vpa, vpa::kSettingsIgnored)}));
  if (!sizing.advice.empty()) {
    reasoning.add("Advice", tell_advice(sizing.advice));
  } else if (condition_if(vpa, vpa::kConfigUnsupported) == nullptr) {
    reasoning.add("Advice", messages({condition_if(vpa, vpa::kNoPodsMatched),
                                      condition_if(vpa, vpa::kRecommendationProvided, false)}));
  }
  reasoning.add("Limited", messages({condition_if(vpa, vpa::kRecommendationLimited),
                                     condition_if(vpa, vpa::kCutUndone)}));
  if (const Condition* unsure = condition_if(vpa, vpa::kLowConfidence))
    reasoning.add("Caution", {unsure->message.empty() ? "Its recommender has little confidence in this."
                                                      : "For " + unsure->message.str() + "."});
  Lines updates = messages({vpa.status.condition(vpa::kPodsUpToDate)});
  updates.push_back(fmt::format("In the mode {}, {}.", sizing.mode, mode_text(vpa.spec.mode)));
  reasoning.add("Pods", std::move(updates));
  return reasoning;
}

}  // namespace headroom::insight
