#include "insight/workloads/ineffective.h"

#include <algorithm>
#include <array>

#include "base/text/text.h"
#include "hpa/decision/settings.h"
#include "hpa/key.h"
#include "insight/workloads/commands.h"
#include "insight/workloads/wording.h"
#include "kube/cluster.h"
#include "kube/objects/service.h"

namespace headroom::insight {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view kSchedule = "headroom.dev/schedule";
constexpr std::string_view kFallback = "headroom.dev/fallback-replicas";
constexpr std::string_view kFallbackAfter = "headroom.dev/fallback-after";
constexpr std::string_view kQuantile = "headroom.dev/quantile";
constexpr std::string_view kLeadTime = "headroom.dev/lead-time";
constexpr std::string_view kGuardSwitch = "headroom.dev/guards";

bool is_setting(std::string_view key) {
  constexpr std::array kTuning{hpa::kPredictiveAnnotation,
                               hpa::kTimeZoneAnnotation,
                               kSchedule,
                               kFallback,
                               kFallbackAfter,
                               kQuantile,
                               kLeadTime,
                               kGuardSwitch};
  return std::ranges::count(kTuning, key) > 0 || kube::is_pause_annotation(key);
}

std::string have_no_effect(const Names& names) {
  return fmt::format("{} {} no effect", some_of(names, names.size()), names.size() == 1 ? "has" : "have");
}

// The settings among `found` that the autoscaler's annotations lack.
Names lacking(const kube::Labels& found, const kube::Autoscaler* autoscaler) {
  Names names;
  for (const auto& [key, value] : found) {
    if (is_setting(key) && (autoscaler == nullptr || !autoscaler->annotations.contains(key)))
      names.push_back(key);
  }
  return names;
}

// shell_word() would change a value of several lines, so such a one gets no command.
std::vector<std::string> copy_to(const kube::Autoscaler& autoscaler, const Names& names,
                                 const kube::Labels& values) {
  Names arguments;
  for (const std::string& name : names) {
    const std::string_view value = trim(values.at(name));
    if (one_line(value) != value) return {};
    arguments.push_back(name + "=" + shell_word(value));
  }
  if (is_owned(autoscaler)) return {};
  return {kubectl("annotate", autoscaler, "--overwrite " + join(arguments, " "))};
}

Trouble no_effect(const kube::Autoscaler& autoscaler, std::string message, SuggestedSteps steps) {
  return {Trouble::Kind::NoEffect, hpa::key_of(autoscaler).text(), std::move(message),
          autoscaler.meta.created, std::move(steps.what),          std::move(steps.commands)};
}

void check_pause(const kube::Autoscaler& hpa, Time now, std::vector<Trouble>& found) {
  const kube::PausePtr pause = kube::in_force(hpa.pause, now);
  if (!pause) return;
  const int32_t least = hpa.spec.min_replicas;
  const int32_t most = hpa.spec.max_replicas;
  if (least == most && pause->replicas.value_or(least) == least) return;
  const int32_t count = std::max(pause->replicas.value_or(hpa.status.desired_replicas), 1);
  SuggestedSteps steps{fmt::format("set both minReplicas and maxReplicas to {}, and later back to {} and {}",
                                   count, least, most)};
  if (!is_owned(hpa)) {
    steps.commands = {kubectl(
        "patch", hpa,
        fmt::format(R"(--type=merge -p '{{"spec":{{"minReplicas":{0},"maxReplicas":{0}}}}}')", count))};
  }
  found.push_back(no_effect(hpa, "its pause has no effect, because Headroom does not scale for this HPA",
                            std::move(steps)));
}

void check_ignored_by_stock(const kube::Autoscaler& autoscaler, const hpa::Tuning& tuning,
                            std::vector<Trouble>& found) {
  // KEDA names the metric of a Prometheus trigger so, and the HPA does not show its query.
  const auto is_query = [](const kube::MetricSpec& metric) {
    return metric.id.name.ends_with("-prometheus");
  };
  const kube::AutoscalerSpec& spec = autoscaler.spec;
  const bool may_read_gauge = is_owned(autoscaler) && std::ranges::any_of(spec.metrics, is_query);
  const bool predicts =
      tuning.predictive == hpa::Predictive::Enabled && !scales_on_forecasts(spec) && !may_read_gauge;
  Names names;
  if (predicts) names.emplace_back(hpa::kPredictiveAnnotation);
  if (!tuning.schedule.empty() && !kube::asks_for(kube::kPredictedReplicas, spec) && !may_read_gauge)
    names.emplace_back(kSchedule);
  if (tuning.fallback_replicas) names.emplace_back(kFallback);
  if (names.empty()) return;
  found.push_back(
      no_effect(autoscaler, have_no_effect(names) + ", because Headroom does not scale for this HPA",
                predicts ? steps_to_predict(autoscaler, /*managed=*/false) : steps_to_adopt(autoscaler)));
}

void check_combinations(const kube::Autoscaler& autoscaler, const hpa::Tuning& tuning,
                        std::vector<Trouble>& found) {
  const auto has = [&](std::string_view annotation) { return autoscaler.annotations.contains(annotation); };
  const auto add = [&](std::string_view what, std::string_view why, std::string remedy) {
    found.push_back(
        no_effect(autoscaler, fmt::format("{} has no effect {}", what, why), {std::move(remedy)}));
  };
  const int32_t least = autoscaler.spec.min_replicas;
  const bool forecasts = has(hpa::kPredictiveAnnotation) || scales_on_forecasts(autoscaler.spec);
  const std::string turn_on = fmt::format("set {}=enabled, or remove it", hpa::kPredictiveAnnotation);
  if (has(kFallback) && !tuning.guards)
    add(kFallback, "while the guards are off", fmt::format("remove {}", kGuardSwitch));
  if (has(kFallback) && tuning.fallback_replicas.value_or(INT32_MAX) <= least)
    add(kFallback, "at or below minReplicas", fmt::format("raise it above {}, or remove it", least));
  if (has(kFallbackAfter) && !has(kFallback))
    add(kFallbackAfter, "by itself", fmt::format("set {}, or remove it", kFallback));
  if (has(kQuantile) && !forecasts) add(kQuantile, "without prediction", turn_on);
  if (has(kLeadTime) && !forecasts && !has(kSchedule))
    add(kLeadTime, "without prediction or a schedule", turn_on);
  for (const hpa::ScheduledWindow& window : tuning.schedule) {
    if (window.min_replicas > least) continue;
    add("the scheduled window " + quote(window.name), "at or below minReplicas",
        fmt::format("raise the window's minReplicas above {}, or remove it", least));
  }
}

}  // namespace

std::vector<Trouble> ineffective_settings(const kube::Autoscaler& autoscaler, const hpa::Tuning& tuning,
                                          bool stock_owned, Time now) {
  if (!autoscaler.spec_error.empty()) return {};
  std::vector<Trouble> found;
  const kube::Labels& labels = *autoscaler.meta.labels;
  if (const Names names = lacking(labels, &autoscaler); !names.empty()) {
    found.push_back(no_effect(autoscaler, have_no_effect(names) + " as a label",
                              {"use an annotation", copy_to(autoscaler, names, labels)}));
  }
  if (stock_owned) {
    check_pause(autoscaler, now, found);
    check_ignored_by_stock(autoscaler, tuning, found);
  }
  check_combinations(autoscaler, tuning, found);
  return found;
}

std::optional<Trouble> misplaced_pause(const kube::WorkloadId& id, const kube::Cluster& cluster, Time now) {
  const auto home = cluster.namespaces.find({"", id.ns});
  const kube::PausePtr pause = home ? kube::in_force(home->pause, now) : nullptr;
  if (!pause || pause == cluster.pause) return std::nullopt;
  return Trouble{Trouble::Kind::NoEffect,
                 "",
                 "a pause on its namespace has no effect",
                 pause->since.value_or(now),
                 "pause each workload",
                 {headroom_command("pause", id)}};
}

bool has_misplaced_settings(const kube::Scale& workload) {
  // A Deployment copies its annotations to its ReplicaSets.
  return !workload.annotations->empty() && workload.meta.controller->kind != kube::kDeployments.kind &&
         !lacking(*workload.annotations, nullptr).empty();
}

std::optional<Trouble> misplaced_settings(const kube::WorkloadId& id, const kube::Scale& workload,
                                          const kube::Autoscaler* autoscaler) {
  const Names names = lacking(*workload.annotations, autoscaler);
  if (names.empty()) return std::nullopt;
  Trouble trouble{
      Trouble::Kind::NoEffect, "", fmt::format("{} on a {} or its pods", have_no_effect(names), id.kind),
      workload.meta.created, "annotate an HPA or an Autoscaler that names it; a pause also works on a VPA"};
  if (autoscaler != nullptr) {
    trouble.remedy = fmt::format("annotate {} instead", hpa::key_of(*autoscaler).text());
    // The command knows whether Headroom can pause it, and what to do if not.
    trouble.commands = std::ranges::all_of(names, kube::is_pause_annotation)
                           ? Names{headroom_command("pause", id)}
                           : copy_to(*autoscaler, names, *workload.annotations);
  }
  return trouble;
}

}  // namespace headroom::insight
