#include "vpa/status_builder.h"

#include <algorithm>

#include "base/text/text.h"
#include "kube/objects/requirements.h"

namespace headroom::vpa {

bool is_routine(std::string_view reason) {
  constexpr std::array<std::string_view, 6> kRoutine{
      "Updating", "GradualCut", "PodsNotReady", "RateLimited", "EvictionRequirements", "OnlyRecommending"};
  return std::ranges::count(kRoutine, reason) > 0;
}

void StatusBuilder::recommend(const kube::Recommendation& recommendation, const kube::Rationale& rationale) {
  status_.recommendation = recommendation;
  std::vector<std::string> lines;
  std::optional<Diagnostic> caution;
  for (const auto& [container, why] : rationale) {
    for (const auto& [resource, reason] : why.reasons)
      lines.push_back(
          fmt::format("{} {} (confidence {:.2f}): {}", container, resource, why.confidence, reason));
    if (!why.caution.empty() && !caution)
      caution = {"ShortHistory", fmt::format("{}: {}", container, why.caution)};
  }
  flag(kLowConfidence, caution);
  if (recommendation.empty()) {
    set(kRecommendationProvided, false, {"NoUsage", "no usage is known yet of a container that it controls"});
  } else {
    set(kRecommendationProvided, true, {"Recommended", join(lines, "\n")});
  }
}

void StatusBuilder::note_pause(const kube::VerticalAutoscaler& vpa, const kube::PausePtr& pause) {
  const kube::Condition* earlier = last_.condition(kPodsUpToDate);
  if (pause) {
    kube::Pause of_sizes = *pause;
    of_sizes.replicas.reset();
    const char* scope = pause == vpa.pause ? "sizing is " : "sizing in the whole cluster is ";
    set(kPodsUpToDate, false, {"Paused", scope + kube::describe(of_sizes)});
  } else if (earlier != nullptr && earlier->reason == "Paused") {
    flag(kPodsUpToDate, std::nullopt);
  }
}

std::optional<Diagnostic> StatusBuilder::note_ignored_settings(const kube::VerticalSpec& spec,
                                                               const kube::PodPtr& newest) {
  std::vector<std::string> settings = spec.ignored;
  for (const auto& [name, policy] : spec.policies) {
    if (name != "*" && newest && !kube::has_lasting_container(*newest->shape, name))
      settings.push_back(fmt::format("the policy for {}, which is not a container of the pods", quote(name)));
  }
  std::optional<Diagnostic> diagnostic;
  if (!settings.empty())
    diagnostic = {"SettingsIgnored", "these have no effect in Headroom: " + join(settings, "; ")};
  flag(kSettingsIgnored, diagnostic);
  return diagnostic;
}

std::optional<Diagnostic> StatusBuilder::note_undone_cut(const UndoneCut& undone) {
  std::optional<Diagnostic> diagnostic;
  if (!undone.restored.empty()) {
    diagnostic = {"CutUndone", fmt::format("a cut was undone after {}, and is not tried again until {}",
                                           undone.why, format_time(undone.until).substr(0, 10))};
  }
  flag(kCutUndone, diagnostic);
  return diagnostic;
}

kube::VerticalStatus StatusBuilder::status_of_generation(int64_t generation) const {
  kube::VerticalStatus status = status_;
  if (status.observed_generation > 0 || status != last_) status.observed_generation = generation;
  return status;
}

// The time is that of the reason, which says more than the status does.
void StatusBuilder::set(std::string_view type, bool holds, const Diagnostic& diagnostic) {
  kube::Condition& condition = kube::find_or_add_condition(status_.conditions, type);
  const std::string_view status = holds ? "True" : "False";
  const bool lasts = condition.status == status && condition.reason == diagnostic.reason;
  condition = {condition.type, status, diagnostic.reason, diagnostic.message,
               lasts ? condition.since : std::chrono::floor<std::chrono::seconds>(now_)};
}

void StatusBuilder::flag(std::string_view type, const std::optional<Diagnostic>& diagnostic) {
  if (diagnostic) return set(type, true, *diagnostic);
  std::erase_if(status_.conditions, [&](const kube::Condition& one) { return one.type == type; });
}

}  // namespace headroom::vpa
