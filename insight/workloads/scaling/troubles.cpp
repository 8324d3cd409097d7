#include <algorithm>

#include "base/text/wording.h"
#include "base/time/time.h"
#include "hpa/controller.h"
#include "insight/workloads/ineffective.h"
#include "insight/workloads/pods.h"
#include "insight/workloads/scaling/scaling.h"
#include "insight/workloads/wording.h"

namespace headroom::insight {
namespace {

using By = Rescale::By;
using Hold = ScalingState::Hold;
using Kind = Trouble::Kind;
using kube::Condition;

constexpr Duration kLongestWaitForController = 1min;
constexpr Duration kLongestLag = 2min;  // Eight of the stock controller's syncs.
constexpr Duration kOldestSample = 5min;
constexpr int kFewestUndone = 3;
constexpr Duration kUndoneWithin = 1h;

Trouble controller_is_down(const AutoscalerFacts& known, const std::string& evidence, Time since) {
  Trouble trouble{Kind::NoController, known.object(), "nothing scales it: " + evidence, since};
  if (known.left_to_another()) {
    trouble.remedy =
        "repair kube-controller-manager; if its HPA controller is off on purpose, set the chart's "
        "hpa.mode=manage";
  } else {
    trouble.remedy = "start Headroom; until then, scale the workload by hand";
    trouble.commands = {"kubectl get pods -A -l app.kubernetes.io/name=headroom"};
  }
  return trouble;
}

// The times at which a count that the autoscaler had set was found changed.
std::vector<Time> times_undone(const AutoscalerFacts& known) {
  const std::vector<LoggedRescale>& changes = known.record.changes;
  std::vector<Time> times;
  for (size_t i = 1; i < changes.size(); ++i) {
    const LoggedRescale& set = changes[i - 1];
    const LoggedRescale& next = changes[i];
    // That turns the autoscaler off, as KEDA does whenever the workload is idle.
    if (next.to == 0 && known.autoscaler.spec.min_replicas > 0) continue;
    const bool undone = set.by != By::SomeoneElse && (next.by == By::SomeoneElse || next.from != set.to);
    if (undone && known.now - next.time <= kUndoneWithin) times.push_back(next.time);
  }
  return times;
}

Trouble contested(const AutoscalerFacts& known, const std::string& writer, const std::string& deed,
                  Time since) {
  const std::string who = writer.empty() ? "something else" : "the field manager " + quote(writer);
  return {Kind::ReplicasContested, known.object(), fmt::format("{} {}", who, deed), since,
          fmt::format("take spec.replicas out of what {} applies, or have it ignore that field",
                      writer.empty() ? "that" : quote(writer))};
}

// With no past to go by, it shows only between the other's write and the next sync.
std::optional<Trouble> contested_just_now(const AutoscalerFacts& known) {
  const kube::AutoscalerStatus& status = known.autoscaler.status;
  const auto scale = known.scale();
  if (!scale || !status.last_scale || known.now - *status.last_scale > kLongestLag ||
      status.current_replicas == status.desired_replicas || scale->replicas != status.current_replicas ||
      !is_other_writer(*scale->replicas_writer))
    return std::nullopt;
  return contested(known, *scale->replicas_writer,
                   fmt::format("set its replicas back to {} after they were scaled to {}", scale->replicas,
                               status.desired_replicas),
                   *status.last_scale);
}

std::optional<Trouble> stale_reading_trouble(const AutoscalerFacts& known) {
  if (!known.record.latest) return std::nullopt;
  const LoggedDecision& latest = *known.record.latest;
  if (known.controller != nullptr &&
      known.now - latest.time > kLongestLag + (2 * known.controller->settings().sync_period)) {
    return Trouble{Kind::StaleReading, known.object(),
                   "its last reading was " + relative_text(latest.time, known.now), latest.time,
                   "see in Headroom's log which metric or write its sync waits for"};
  }
  if (!latest.sampled || latest.time - *latest.sampled <= kOldestSample) return std::nullopt;
  return Trouble{Kind::StaleReading,
                 known.object(),
                 "the newest sample of its pods was taken " + relative_text(*latest.sampled, known.now),
                 *latest.sampled,
                 "repair whatever serves metrics.k8s.io, or the clocks of the nodes",
                 {"kubectl describe apiservice v1beta1.metrics.k8s.io"}};
}

std::optional<Trouble> contested_trouble(const AutoscalerFacts& known) {
  if (known.record.changes.empty()) return contested_just_now(known);
  const std::vector<Time> times = times_undone(known);
  if (std::ssize(times) < kFewestUndone) return std::nullopt;
  // It is over once a few turns have been missed.
  const Duration interval = (times.back() - times.front()) / (std::ssize(times) - 1);
  if (known.now - times.back() > std::max<Duration>(3 * interval, 1min)) return std::nullopt;
  return contested(
      known, known.other_writer,
      fmt::format("keeps resetting its replicas: {} in {}", counted(std::ssize(times), "time"),
                  rough_duration(std::chrono::ceil<std::chrono::seconds>(known.now - times.front()))),
      times.front());
}

class TroubleFinder {
 public:
  explicit TroubleFinder(const AutoscalerFacts& known)
      : known_(known), scaling_state_(scaling_state_of(known)) {}

  std::vector<Trouble> find() && {
    check_setup();
    check_settings();
    if (known_.gives_way()) return std::move(found_);
    add(controller_trouble(known_));
    // Without a controller, the conditions are left over from before. Once it has stopped, most are.
    if (scaling_state_.hold == Hold::Abandoned) return std::move(found_);
    add(stale_reading_trouble(known_));
    add(contested_trouble(known_));
    check_metrics();
    check_selector();
    if (scaling_state_.hold != Hold::Stopped) check_growth();
    return std::move(found_);
  }

 private:
  void add(Kind kind, std::string message, Time since, std::string remedy = "") {
    found_.push_back({kind, known_.object(), std::move(message), since, std::move(remedy)});
  }

  void add(std::optional<Trouble> trouble) {
    if (trouble) found_.push_back(std::move(*trouble));
  }

  void check_setup() {
    const kube::Autoscaler& autoscaler = known_.autoscaler;
    const Condition* unable = known_.condition(kube::kAbleToScale, false);
    const Condition* inactive = known_.condition(kube::kScalingActive, false);
    if (!autoscaler.spec_error.empty()) {
      add(Kind::Misconfigured, "its spec is invalid: " + autoscaler.spec_error,
          inactive == nullptr ? autoscaler.meta.created : inactive->since);
    } else if (unable != nullptr && (known_.may_not_scale() || !known_.gives_way())) {
      add(unable->reason == "FailedGetScale" ? Kind::Misconfigured : Kind::CannotScale, unable->message,
          unable->since);
    } else if (inactive != nullptr && scaling_state_.hold == Hold::Stopped) {
      add(Kind::Misconfigured, inactive->message, inactive->since);
    } else if (scaling_state_.hold == Hold::Unserved &&
               known_.now - autoscaler.meta.created > kLongestWaitForController) {
      add(Kind::CannotScale, "no controller has written its status", autoscaler.meta.created);
    }
  }

  void check_settings() {
    const kube::Autoscaler& autoscaler = known_.autoscaler;
    const Time since = known_.record.first_decided.value_or(autoscaler.meta.created);
    const hpa::Tuning tuning = known_.tuning();
    for (const std::string& problem : tuning.problems) add(Kind::Misconfigured, problem, since);
    const kube::PausePtr pause = kube::in_force(autoscaler.pause, known_.now);
    if (pause && !pause->problem.empty())
      add(Kind::Misconfigured, pause->problem, pause->since.value_or(since));
    if (pause && known_.gives_way() && !known_.may_not_scale()) {
      add(Kind::NoEffect, "its pause has no effect while an HPA names the same target",
          pause->since.value_or(since), "delete that HPA, or pause it");
    }
    const bool looks_ahead = tuning.predictive == hpa::Predictive::Enabled || !tuning.schedule.empty();
    if (looks_ahead && known_.gives_way() && !known_.may_not_scale()) {
      add(Kind::NoEffect, "its prediction or schedule has no effect while an HPA names the same target",
          since, "delete that HPA, and remove it from Git or its chart so that it stays away");
    }
    std::ranges::move(ineffective_settings(autoscaler, tuning, known_.left_to_another(), known_.now),
                      std::back_inserter(found_));
  }

  void check_selector() {
    if (!known_.counts_foreign_pods()) return;
    const kube::Reference& other = *known_.record.latest->other_workload;
    add(Kind::ForeignPods,
        fmt::format("it also counts the pods of the {} {}, which have the same labels", other.kind,
                    other.name),
        known_.record.first_decided.value_or(known_.now),
        fmt::format("give the pods of {} labels that this workload's selector does not match", other.name));
  }

  void check_metrics() {
    const Condition* inactive = known_.condition(kube::kScalingActive, false);
    const LoggedDecision* decided = known_.in_force();
    if (decided == nullptr) {
      if (inactive != nullptr && scaling_state_.hold == Hold::FailedMetrics)
        add(Kind::NoMetrics, inactive->message, inactive->since);
      return;
    }
    if (!decided->decision.outage) return;
    const Time since = std::min(known_.state().history.failing_since.value_or(decided->time),
                                inactive == nullptr ? known_.now : inactive->since);
    for (const MetricReading& reading : readings_of(known_)) {
      if (!reading.error.empty())
        add(Kind::NoMetrics, fmt::format("no reading of {}: {}", reading.metric, reading.error), since);
    }
  }

  void check_growth() {
    const kube::AutoscalerSpec& spec = known_.autoscaler.spec;
    const Condition* cramped = known_.condition(kube::kReplicasFit, false);
    if (cramped != nullptr && cramped->reason == "QuotaExceeded") {
      add(quota_trouble(known_.autoscaler.meta.key.ns, known_.object(), cramped->message, cramped->since));
    } else if (cramped != nullptr) {
      add(Kind::NoRoom, cramped->message, cramped->since);
    }
    // Equal bounds are how people pin a count.
    if (scaling_state_.hold == Hold::Maximum && scaling_state_.current == scaling_state_.desired &&
        spec.min_replicas < spec.max_replicas && !known_.counts_foreign_pods()) {
      const Condition* limited = known_.condition(kube::kScalingLimited, true);
      add(Kind::AtMaximum, summary_of(scaling_state_),
          std::max(known_.last_moved(), limited == nullptr ? known_.now : limited->since));
    }
    const Condition* reactive = known_.condition(kube::kPredictiveScaling, false);
    if (reactive != nullptr && reactive->reason == "PoorForecast")
      add(Kind::PoorForecast, reactive->message, reactive->since);
  }

  const AutoscalerFacts& known_;
  ScalingState scaling_state_;
  std::vector<Trouble> found_;
};

}  // namespace

std::optional<Trouble> controller_trouble(const AutoscalerFacts& known) {
  if (known.role() == Scaling::Role::Published) {
    const Liveness& beat = known.liveness();
    if (!beat.is_down()) return std::nullopt;
    if (!beat.renewed) {
      return Trouble{
          Kind::NoController, known.object(),
          "Headroom may be down: it does not answer, and you can see no Lease that it holds", known.now,
          "have an administrator check that Headroom runs; until it does, scale the workload by hand"};
    }
    return controller_is_down(known,
                              fmt::format("{} last renewed its Lease {}",
                                          known.left_to_another() ? "kube-controller-manager" : "Headroom",
                                          relative_text(*beat.renewed, known.now)),
                              *beat.renewed);
  }
  const std::optional<Time>& behind = known.record.status_behind_since;
  const Duration patience = std::max<Duration>(kLongestLag, 4 * known.controller->settings().sync_period);
  if (known.role() == Scaling::Role::Manages || !behind || known.now - *behind <= patience)
    return std::nullopt;
  return controller_is_down(
      known,
      fmt::format("the readings changed {}, and no controller has written them to its status",
                  relative_text(*behind, known.now)),
      *behind);
}

std::vector<Trouble> troubles_of(const AutoscalerFacts& known) {
  return TroubleFinder(known).find();
}

}  // namespace headroom::insight
