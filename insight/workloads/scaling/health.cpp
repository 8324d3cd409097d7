#include <algorithm>

#include "base/text/wording.h"
#include "base/time/time.h"
#include "hpa/controller.h"
#include "insight/workloads/scaling/scaling.h"
#include "insight/workloads/wording.h"

// Whether an autoscaler's controller is at work, on fresh readings, and has the last word on the count.
namespace headroom::insight {
namespace {

using By = Rescale::By;
using Kind = Trouble::Kind;

constexpr Duration kLongestLag = 2min;  // Eight of the stock controller's syncs.
constexpr Duration kOldestSample = 5min;
constexpr int kFewestUndone = 3;
constexpr Duration kUndoneWithin = 1h;

Trouble headroom_is_down(const AutoscalerFacts& known, const std::string& evidence, Time since) {
  return {Kind::NoController,
          known.object(),
          "nothing scales it: " + evidence,
          since,
          "start Headroom; until then, scale the workload by hand",
          {"kubectl get pods -A -l app.kubernetes.io/name=headroom"}};
}

Trouble stock_is_down(const AutoscalerFacts& known, const std::string& evidence, Time since) {
  return {Kind::NoController, known.object(), "nothing scales it: " + evidence, since,
          "repair kube-controller-manager; if its HPA controller is off on purpose, set the chart's "
          "hpa.mode=manage"};
}

// The times at which a count that the autoscaler had set was found changed.
std::vector<Time> times_undone(const AutoscalerFacts& known) {
  const std::vector<Rescale>& changes = known.record.changes;
  std::vector<Time> times;
  for (size_t i = 1; i < changes.size(); ++i) {
    const Rescale& set = changes[i - 1];
    const Rescale& next = changes[i];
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

}  // namespace

std::optional<Trouble> controller_trouble(const AutoscalerFacts& known) {
  const auto down = known.left_to_another() ? stock_is_down : headroom_is_down;
  if (known.role() == Scaling::Role::Published) {
    const Liveness& beat = known.liveness();
    if (!beat.is_down()) return std::nullopt;
    if (!beat.renewed) {
      return Trouble{
          Kind::NoController, known.object(),
          "Headroom may be down: it does not answer, and you can see no Lease that it holds", known.now,
          "have an administrator check that Headroom runs; until it does, scale the workload by hand"};
    }
    return down(known,
                fmt::format("{} last renewed its Lease {}",
                            known.left_to_another() ? "kube-controller-manager" : "Headroom",
                            relative_text(*beat.renewed, known.now)),
                *beat.renewed);
  }
  const std::optional<Time>& behind = known.record.status_behind_since;
  const Duration patience = std::max<Duration>(kLongestLag, 4 * known.controller->settings().sync_period);
  if (known.role() == Scaling::Role::Manages || !behind || known.now - *behind <= patience)
    return std::nullopt;
  return down(known,
              fmt::format("the readings changed {}, and no controller has written them to its status",
                          relative_text(*behind, known.now)),
              *behind);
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

}  // namespace headroom::insight
