#include <algorithm>
#include <cmath>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "base/time/time.h"
#include "hpa/decision/behavior.h"
#include "hpa/key.h"
#include "hpa/prediction/demand.h"
#include "insight/opportunities/opportunity.h"
#include "insight/opportunities/subject.h"
#include "insight/workloads/commands.h"
#include "insight/workloads/wording.h"
#include "kube/objects/requirements.h"
#include "vpa/decision/hpa_target.h"

namespace headroom::insight {
namespace {

using Kind = Opportunity::Kind;

constexpr double kTolerance = 1.1;  // Of an HPA.
constexpr double kRoomAbovePeak = 1.2;
constexpr Duration kLastingShortage = 30min;
constexpr Duration kLastingIdleness = 24h;
constexpr int32_t kFewestAdvised = 2;  // One replica is an outage at each restart.

// It flaps if so many scale-downs are undone so soon, and that often.
constexpr int kFewestRebounds = 3;
constexpr Duration kQuickRebound = 20min;
constexpr Duration kRarestRebounds = 4h;
constexpr Duration kLongestWindow = 1h;  // That the API server allows.

int32_t whole_replicas(double replicas) {
  return static_cast<int32_t>(std::ceil(std::clamp(replicas, 0.0, 1e6)));
}

std::string minutes_text(Duration duration) {
  return duration < 1min ? "under a minute"
                         : rough_duration(std::chrono::round<std::chrono::minutes>(duration));
}

std::optional<double> ratio_of(const kube::MetricAmount& current, const kube::MetricAmount& target) {
  if (current.utilization && target.utilization > 0)
    return static_cast<double>(*current.utilization) / *target.utilization;
  for (const auto amount : {&kube::MetricAmount::average_value, &kube::MetricAmount::value}) {
    if (current.*amount && target.*amount > kube::Quantity())
      return (current.*amount)->approximate() / (target.*amount)->approximate();
  }
  return std::nullopt;
}

// What one replica takes on at the metric's target, or 0.
double share_of_replica(const kube::MetricSpec& metric, const kube::PodShape& shape) {
  if (hpa::has_value_target(metric)) return 0;
  if (metric.target.average_value) return metric.target.average_value->approximate();
  const vpa::HpaTarget hpa_target{.resource = metric.id.name == "cpu" ? Resource::Cpu : Resource::Memory,
                                  .container = metric.id.container};
  return hpa_target.requested_by(shape) * metric.target.utilization.value_or(0) / 100;
}

// A longer time without a point is a gap.
Duration longest_step(const Series& series) {
  std::vector<Duration> steps;
  for (size_t i = 1; i < series.size(); ++i) steps.push_back(series[i].time - series[i - 1].time);
  std::ranges::sort(steps);
  return std::clamp<Duration>(2 * steps[steps.size() / 2], 20min, 24h);
}

// What the load calls for before any bound or window, by the readings in the status. Nothing if there are
// none.
std::optional<double> replicas_needed_now(const ReviewSubject& subject) {
  const kube::Autoscaler& autoscaler = *subject.autoscaler;
  std::optional<double> highest;
  for (const std::optional<kube::MetricStatus>& reading : autoscaler.status.metrics) {
    if (!reading) continue;
    const auto metric = std::ranges::find(autoscaler.spec.metrics, reading->id, &kube::MetricSpec::id);
    if (metric == autoscaler.spec.metrics.end()) continue;
    if (const auto ratio = ratio_of(reading->current, metric->target))
      highest = std::max(highest.value_or(0), *ratio * autoscaler.status.current_replicas);
  }
  return highest;
}

// The same at each minute of its demand, with pods of the present size.
struct NeededReplicas {
  std::vector<double> sorted;  // Never empty.

  Duration span() const { return 1min * std::ssize(sorted); }
  double quantile(double share) const {
    return sorted[std::lround(share * static_cast<double>(sorted.size() - 1))];
  }
  Duration time_above(double replicas) const {
    return 1min * (sorted.end() - std::ranges::upper_bound(sorted, replicas));
  }
};

std::optional<NeededReplicas> replicas_needed_before(const ReviewSubject& subject) {
  if (!subject.demand || subject.demand->total.size() < 2) return std::nullopt;
  const double share =
      share_of_replica(subject.autoscaler->spec.metrics.at(subject.demand->metric), *subject.pod->shape);
  if (share <= 0) return std::nullopt;
  const Series& total = subject.demand->total;
  const Duration longest = longest_step(total);
  NeededReplicas needed;
  for (size_t i = 1; i < total.size(); ++i) {
    const Point& point = total[i - 1];
    if (total.back().time - point.time > vpa::kLongestHistory) continue;
    const auto minute_of = [](Time time) { return std::chrono::ceil<std::chrono::minutes>(time); };
    const auto minutes = minute_of(std::min(total[i].time, point.time + longest)) - minute_of(point.time);
    needed.sorted.insert(needed.sorted.end(), minutes.count(), point.value / share);
  }
  if (needed.sorted.empty()) return std::nullopt;
  std::ranges::sort(needed.sorted);
  return needed;
}

class Review {
 public:
  Review(const ReviewSubject& subject, Time now, std::vector<Opportunity>& found)
      : subject_(subject), autoscaler_(*subject.autoscaler), now_(now), found_(found) {}

  void maximum() {
    if (subject_.counts_foreign_pods) return;  // More replicas would do nothing for their load.
    const int32_t most = autoscaler_.spec.max_replicas;
    const std::optional<Duration> held = limited_for("TooManyReplicas");
    const Duration above = past_ ? past_->time_above(most * kTolerance) : 0s;
    if (!held && above < kLastingShortage) return;
    double needed = std::max(held ? replicas_needed_now(subject_).value_or(0) : 0, most + 1.0);
    std::vector<std::string> evidence;
    if (held)
      evidence.push_back(
          fmt::format("It has been held at its maximum of {} for {}, and its load calls for {}.",
                      counted(most, "replica"), minutes_text(*held), whole_replicas(needed)));
    if (above >= kLastingShortage) {
      const double peak = past_->quantile(0.999);
      needed = std::max(needed, peak);
      evidence.push_back(
          fmt::format("For {} of the last {}, its load called for more than its maximum of {}: up to {}.",
                      minutes_text(above), rough_duration(past_->span()), most, whole_replicas(peak)));
    }
    Opportunity& opportunity = add(Kind::PinnedAtMaximum, whole_replicas(needed) - most, join(evidence, " "));
    opportunity.proven = std::max(above, held.value_or(0s)) >= kLastingShortage;
    set_field(opportunity, {"maxReplicas"}, whole_replicas(needed * kRoomAbovePeak));
  }

  void minimum() {
    const kube::AutoscalerSpec& spec = autoscaler_.spec;
    if (spec.min_replicas <= kFewestAdvised || spec.min_replicas == spec.max_replicas) return;
    // Another metric may have needed the replicas.
    if (past_ && past_->span() >= kLastingIdleness && spec.metrics.size() == 1) {
      idle_in_the_past();
    } else if (const std::optional<Duration> held = limited_for("TooFewReplicas")) {
      idle_now(*held);
    }
  }

  void flapping() {
    const std::vector<Rescale>& rescales = subject_.rescales;
    int rebounds = 0;
    double pods = 0;
    Duration slowest{};
    for (size_t i = 1; i < rescales.size(); ++i) {
      const Rescale& down = rescales[i - 1];
      const Rescale& up = rescales[i];
      const bool by_hand = down.by == Rescale::By::SomeoneElse || up.by == Rescale::By::SomeoneElse;
      if (by_hand || down.to >= down.from || up.to <= up.from || up.time - down.time > kQuickRebound)
        continue;
      ++rebounds;
      pods += std::min(down.from - down.to, up.to - up.from);
      slowest = std::max(slowest, up.time - down.time);
    }
    if (rebounds < kFewestRebounds || now_ - rescales.front().time > rebounds * kRarestRebounds) return;
    const Duration window = hpa::down_window(autoscaler_.spec, {});
    if (window >= kLongestWindow) return;
    const Duration longer = std::min<Duration>((window + slowest) / 5min * 5min + 5min, kLongestWindow);
    set_field(add(Kind::Flapping, pods / rebounds,
                  fmt::format(
                      "In the last {}, {} scale-downs were undone within {}. Each time it was short of pods "
                      "until new ones had started.",
                      minutes_text(now_ - rescales.front().time), rebounds, minutes_text(slowest))),
              {"behavior", "scaleDown", "stabilizationWindowSeconds"}, longer / 1s);
  }

  void prediction() {
    const std::optional<PredictionTrial>& trial = subject_.trial;
    if (!trial || trial->reactive.unserved <= 0 || trial->predictive.unserved > trial->reactive.unserved / 2)
      return;
    const auto outcome_text = [](const PredictionTrial::Outcome& outcome) {
      return outcome.short_of_pods == 0s
                 ? "never short"
                 : fmt::format("short of pods for {} ({:.2g}% of the load unserved)",
                               minutes_text(outcome.short_of_pods), 100 * outcome.unserved);
    };
    Opportunity& opportunity = add(
        Kind::Prediction, trial->most_pods_lacking,
        fmt::format(
            "Its last {} were replayed, with pods that take {} to start. Reacting, it was {}. Predicting, it "
            "was {}, for {:+.0f}% pod-hours.",
            rough_duration(trial->span), rough_duration(subject_.startup), outcome_text(trial->reactive),
            outcome_text(trial->predictive),
            100 * ((trial->predictive.pod_hours / trial->reactive.pod_hours) - 1)));
    const SuggestedSteps steps =
        steps_to_predict(autoscaler_, !subject_.left_to_another, subject_.observing_release);
    opportunity.change = sentence(steps.what);
    opportunity.command = join(steps.commands, "\n");
  }

 private:
  void idle_in_the_past() {
    const int32_t least = autoscaler_.spec.min_replicas;
    const int32_t usual = std::max(whole_replicas(past_->quantile(0.5)), kFewestAdvised);
    if (usual >= least) return;
    double idle = 0;
    for (const double needed : past_->sorted)
      idle += least - std::clamp(whole_replicas(needed), usual, least);
    const double share = 1 - (to_seconds(past_->time_above(least - 1)) / to_seconds(past_->span()));
    set_field(
        add(Kind::PinnedAtMinimum, idle / static_cast<double>(past_->sorted.size()),
            fmt::format(
                "For {} of the last {}, its load needed fewer than its minimum of {} replicas; {} would "
                "have done half of the time.",
                percent(share), rough_duration(past_->span()), least, usual)),
        {"minReplicas"}, usual);
  }

  void idle_now(Duration held) {
    const int32_t least = autoscaler_.spec.min_replicas;
    const int32_t needed = whole_replicas(replicas_needed_now(subject_).value_or(least));
    const int32_t advised = std::max(needed, kFewestAdvised);
    if (advised >= least) return;
    Opportunity& opportunity =
        add(Kind::PinnedAtMinimum, least - advised,
            fmt::format("It has been held at its minimum of {} replicas for {}, and its load calls for {}.",
                        least, minutes_text(held), needed));
    opportunity.proven = held >= kLastingIdleness;
    set_field(opportunity, {"minReplicas"}, advised);
    if (opportunity.proven) return;
    opportunity.change = "Do not cut yet: this may be a quiet hour. If it lasts a day: " + opportunity.change;
    opportunity.command.clear();
  }

  std::optional<Duration> limited_for(std::string_view reason) const {
    const kube::Condition* limited = autoscaler_.status.condition(kube::kScalingLimited);
    if (limited == nullptr || limited->status != "True" || limited->reason != reason) return std::nullopt;
    return limited->since == Time() ? 0s : std::max<Duration>(now_ - limited->since, 0s);
  }

  Opportunity& add(Kind kind, double pods, std::string evidence) {
    const Resources each = kube::resources_of(kube::effective_requests(*subject_.pod->shape));
    found_.push_back(
        {.kind = kind, .subject = subject_.id, .amount = each * pods, .evidence = std::move(evidence)});
    return found_.back();
  }

  // An autoscaler's owner, such as KEDA's ScaledObject, would undo a patch.
  void set_field(Opportunity& opportunity, const std::vector<std::string>& path, int64_t value) const {
    const kube::Reference& owner = *autoscaler_.meta.controller;
    opportunity.change =
        fmt::format("Set spec.{} of {} to {}{}.", join(path, "."), hpa::key_of(autoscaler_).text(), value,
                    owner.name.empty() ? "" : fmt::format(", by way of the {} {}", owner.kind, owner.name));
    if (is_owned(autoscaler_)) return;
    opportunity.command = kubectl("patch", autoscaler_,
                                  fmt::format(R"(--type=merge -p '{{"spec":{{"{}":{}{}}}')",
                                              join(path, R"(":{")"), value, std::string(path.size(), '}')));
  }

  const ReviewSubject& subject_;
  const kube::Autoscaler& autoscaler_;
  Time now_;
  std::vector<Opportunity>& found_;
  std::optional<NeededReplicas> past_ = replicas_needed_before(subject_);
};

}  // namespace

void review_replicas(const ReviewSubject& subject, Time now, std::vector<Opportunity>& found) {
  if (!subject.autoscaler) return;
  Review review(subject, now, found);
  review.maximum();
  review.minimum();
  review.flapping();
  review.prediction();
}

}  // namespace headroom::insight
