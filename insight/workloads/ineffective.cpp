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

class Finder {
 public:
  Finder(const kube::Autoscaler& autoscaler, Time now) : autoscaler_(autoscaler), now_(now) {}

  std::vector<Trouble> find(bool stock_owned) && {
    check_labels();
    if (stock_owned) {
      check_pause();
      check_ignored_by_stock();
    }
    check_combinations();
    return std::move(found_);
  }

 private:
  void add(std::string message, SuggestedSteps steps) {
    found_.push_back({Trouble::Kind::NoEffect, hpa::key_of(autoscaler_).text(), std::move(message),
                      autoscaler_.meta.created, std::move(steps.what), std::move(steps.commands)});
  }

  bool has(std::string_view annotation) const { return autoscaler_.annotations.contains(annotation); }

  // KEDA names the metric of a Prometheus trigger so, and the HPA does not show its query.
  bool may_read_gauge() const {
    return is_owned(autoscaler_) &&
           std::ranges::any_of(autoscaler_.spec.metrics, [](const kube::MetricSpec& metric) {
             return metric.id.name.ends_with("-prometheus");
           });
  }

  void check_labels() {
    const Names names = lacking(*autoscaler_.meta.labels, &autoscaler_);
    if (names.empty()) return;
    add(have_no_effect(names) + " as a label",
        {"use an annotation", copy_to(autoscaler_, names, *autoscaler_.meta.labels)});
  }

  void check_pause() {
    const kube::PausePtr pause = kube::in_force(autoscaler_.pause, now_);
    if (!pause) return;
    const kube::AutoscalerSpec& spec = autoscaler_.spec;
    const int32_t count = std::max(pause->replicas.value_or(autoscaler_.status.desired_replicas), 1);
    if (spec.min_replicas == spec.max_replicas &&
        pause->replicas.value_or(spec.min_replicas) == spec.min_replicas)
      return;
    SuggestedSteps steps{
        fmt::format("set both minReplicas and maxReplicas to {}, and later back to {} and {}", count,
                    spec.min_replicas, spec.max_replicas)};
    if (!is_owned(autoscaler_)) {
      steps.commands = {kubectl(
          "patch", autoscaler_,
          fmt::format(R"(--type=merge -p '{{"spec":{{"minReplicas":{0},"maxReplicas":{0}}}}}')", count))};
    }
    add("its pause has no effect, because Headroom does not scale for this HPA", std::move(steps));
  }

  void check_ignored_by_stock() {
    Names names;
    const bool predicts = tuning_.predictive == hpa::Predictive::Enabled &&
                          !scales_on_forecasts(autoscaler_.spec) && !may_read_gauge();
    if (predicts) names.emplace_back(hpa::kPredictiveAnnotation);
    if (!tuning_.schedule.empty() && !kube::asks_for(kube::kPredictedReplicas, autoscaler_.spec) &&
        !may_read_gauge())
      names.emplace_back(kSchedule);
    if (tuning_.fallback_replicas) names.emplace_back(kFallback);
    if (names.empty()) return;
    add(have_no_effect(names) + ", because Headroom does not scale for this HPA",
        predicts ? steps_to_predict(autoscaler_, /*managed=*/false) : steps_to_adopt(autoscaler_));
  }

  void check_combinations() {
    const auto needs = [&](std::string_view annotation, bool is_met, std::string_view why,
                           std::string remedy) {
      if (has(annotation) && !is_met)
        add(fmt::format("{} has no effect {}", annotation, why), {std::move(remedy)});
    };
    const int32_t least = autoscaler_.spec.min_replicas;
    const bool forecasts = has(hpa::kPredictiveAnnotation) || scales_on_forecasts(autoscaler_.spec);
    const std::string turn_on = fmt::format("set {}=enabled, or remove it", hpa::kPredictiveAnnotation);
    needs(kFallback, tuning_.guards, "while the guards are off", fmt::format("remove {}", kGuardSwitch));
    needs(kFallback, tuning_.fallback_replicas.value_or(INT32_MAX) > least, "at or below minReplicas",
          fmt::format("raise it above {}, or remove it", least));
    needs(kFallbackAfter, has(kFallback), "by itself", fmt::format("set {}, or remove it", kFallback));
    needs(kQuantile, forecasts, "without prediction", turn_on);
    needs(kLeadTime, forecasts || has(kSchedule), "without prediction or a schedule", turn_on);
    for (const hpa::ScheduledWindow& window : tuning_.schedule) {
      if (window.min_replicas > least) continue;
      add(fmt::format("the scheduled window {} has no effect at or below minReplicas", quote(window.name)),
          {fmt::format("raise the window's minReplicas above {}, or remove it", least)});
    }
  }

  const kube::Autoscaler& autoscaler_;
  Time now_;
  hpa::Tuning tuning_ = hpa::read_tuning(autoscaler_.annotations);
  std::vector<Trouble> found_;
};

}  // namespace

std::vector<Trouble> ineffective_settings(const kube::Autoscaler& autoscaler, bool stock_owned, Time now) {
  if (!autoscaler.spec_error.empty()) return {};
  return Finder(autoscaler, now).find(stock_owned);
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
  return !lacking(*workload.annotations, nullptr).empty();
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
