#include "insight/workloads/scaling/decision_log.h"

#include <algorithm>
#include <cmath>

#include "base/text/split_numbers.h"
#include "hpa/status/wording.h"
#include "insight/workloads/scaling/scaling.h"
#include "kube/cluster.h"

namespace headroom::insight {
namespace {

using By = Rescale::By;

constexpr size_t kMostExamples = 3;
constexpr size_t kMostDisagreements = 3;

template <class T>
void keep(std::vector<T>& kept, T newest, size_t most) {
  if (kept.size() == most) kept.erase(kept.begin());
  kept.reserve(kept.size() + 1);  // Doubling would cost more than what is kept.
  kept.push_back(std::move(newest));
}

void keep_change(AutoscalerRecord& record, const Rescale& change) {
  keep(record.changes, LoggedRescale::of(change), Scaling::kMostChanges);
}

void find_left_out(LoggedDecision& decided, size_t metric, const hpa::DecisionInput& input) {
  const kube::MetricId& id = decided.autoscaler->spec.metrics[metric].id;
  if (!id.is_per_pod()) return;
  const auto category_of = input.tuning.guards ? hpa::guarded_category_of : hpa::category_of;
  const auto of_earlier_metrics = std::ssize(decided.left_out);
  for (const hpa::MeasuredPod& measured : input.readings[metric]->pods) {
    const hpa::PodCategory cause = category_of(measured, id, input.settings, decided.time);
    if (!measured.other_workload->name.empty() && !measured.pod->finished())
      decided.other_workload = measured.other_workload;
    if (id.is_resource() && measured.sample && measured.sample->time != Time())
      decided.sampled = std::max(decided.sampled.value_or(Time()), measured.sample->time);
    if (cause == hpa::PodCategory::Counted) {
      ++decided.counted[metric];
      continue;
    }
    auto group = std::ranges::find(decided.left_out.begin() + of_earlier_metrics, decided.left_out.end(),
                                   cause, &LeftOut::cause);
    if (group == decided.left_out.end()) group = decided.left_out.insert(group, {metric, cause});
    ++group->count;
    if (group->examples.size() < kMostExamples) group->examples.push_back(measured.pod->meta.key.name);
  }
}

// A controller that is at work writes each new reading. Only CPU and memory are read here too, and a guard
// may read them differently.
bool is_status_behind(const LoggedDecision& decided) {
  constexpr double kNotable = 0.1;  // Of the target.
  const auto is_guarded = [](const LeftOut& group) {
    return group.cause == hpa::PodCategory::Foreign || group.cause == hpa::PodCategory::Finished;
  };
  if (!decided.decision.guards.empty() || std::ranges::any_of(decided.left_out, is_guarded)) return false;
  const kube::AutoscalerSpec& spec = decided.autoscaler->spec;
  const auto& published = decided.autoscaler->status.metrics;
  for (size_t i = 0; i < std::min(published.size(), decided.decision.metrics.size()); ++i) {
    const Result<hpa::Proposal>& ours = decided.decision.metrics[i];
    const std::optional<kube::MetricStatus>& theirs = published[i];
    if (!ours || !theirs || !spec.metrics[i].id.is_resource()) continue;
    const std::optional<double> ratio = ratio_of(spec.metrics[i], theirs->current);
    if (ratio && std::abs(*ratio - ours->ratio) > kNotable) return true;
  }
  return false;
}

// The status that tells of a change may have come before the new count was seen.
void note_count(AutoscalerRecord& record, int32_t replicas, Time now) {
  const std::optional<int32_t> known = std::exchange(record.replicas, replicas);
  if (!known || *known == replicas) return;
  const LoggedRescale* last = record.changes.empty() ? nullptr : &record.changes.back();
  if (last != nullptr && last->to == replicas) return;
  keep_change(record,
              {now, *known, replicas, By::SomeoneElse, "set by hand, by a deployment or by another tool"});
}

// Whoever scales writes the two counts, and the readings that moved it, along with lastScaleTime.
void note_published_change(AutoscalerRecord& record, const kube::Autoscaler& autoscaler, Time time) {
  const kube::AutoscalerStatus& status = autoscaler.status;
  const bool foreign = autoscaler.foreign_write && autoscaler.foreign_write->time >= time;
  const Rescale change{time, status.current_replicas, status.desired_replicas,
                       foreign ? By::OtherController : By::Headroom, published_cause(autoscaler)};
  if (change.from == change.to) return;
  LoggedRescale* last = record.changes.empty() ? nullptr : &record.changes.back();
  if (last != nullptr && last->by == By::SomeoneElse && last->to == change.to) {
    *last = LoggedRescale::of(change);
  } else if (last == nullptr || last->to != change.to || last->time < time) {
    keep_change(record, change);
  }
}

}  // namespace

LoggedRescale LoggedRescale::of(const Rescale& change) {
  std::string runs;
  const std::string text = take_out_numbers(change.reason, runs);
  return {change.time, change.from, change.to, text, runs, change.by};
}

Rescale LoggedRescale::unpack() const {
  std::string_view runs = numbers.view();
  return {time, from, to, by, put_back_numbers(wording.str(), runs)};
}

bool is_other_writer(std::string_view manager) {
  return !manager.empty() && manager != kube::kFieldManager && manager != "kube-controller-manager";
}

DecisionLog::DecisionLog(kube::Cluster& cluster) {
  for (kube::Store<kube::Autoscaler>* autoscalers : {&cluster.hpas, &cluster.autoscalers}) {
    autoscalers->observe_changes(lifetime_.guard(
        [this](const auto& before, const auto& after) { on_autoscaler(before.get(), after.get()); }));
  }
  for (kube::WorkloadStore& workloads : cluster.workloads) {
    workloads.scales.observe_changes(
        lifetime_.guard([this, kind = workloads.resource.kind](const auto& before, const auto& after) {
          if (!before) return;
          if (!after) {
            other_writers_.erase({before->meta.key.ns, kind, before->meta.key.name});
          } else if (after->replicas != before->replicas && is_other_writer(*after->replicas_writer)) {
            other_writers_[{after->meta.key.ns, kind, after->meta.key.name}] = *after->replicas_writer;
          }
        }));
  }
}

const AutoscalerRecord& DecisionLog::of(const kube::Autoscaler& autoscaler) const {
  static const AutoscalerRecord empty;
  const auto found = records_.find(hpa::key_of(autoscaler));
  return found == records_.end() ? empty : found->second;
}

std::string DecisionLog::other_writer_of(const kube::WorkloadId& id) const {
  const auto found = other_writers_.find(id);
  return found == other_writers_.end() ? "" : found->second;
}

void DecisionLog::on_autoscaler(const kube::Autoscaler* before, const kube::Autoscaler* after) {
  if (after == nullptr) {
    records_.erase(hpa::key_of(*before));
    return;
  }
  AutoscalerRecord& record = records_[hpa::key_of(*after)];
  if (before == nullptr || before->spec.target != after->spec.target) {
    record = {};
    return;
  }
  if (record.status_behind_since && after->status != before->status) record.status_behind_since.reset();
  if (after->status.last_scale > before->status.last_scale)
    note_published_change(record, *after, after->status.last_scale.value());
}

void DecisionLog::decided(const std::shared_ptr<const kube::Autoscaler>& autoscaler,
                          const hpa::DecisionInput& input, const hpa::Decision& decision, Time now) {
  AutoscalerRecord& record = records_[hpa::key_of(*autoscaler)];
  record.first_decided = record.first_decided.value_or(now);
  note_count(record, decision.current, now);
  LoggedDecision& latest = record.latest.emplace(LoggedDecision{autoscaler, now, decision});
  latest.demands.resize(decision.metrics.size());
  latest.counted.resize(decision.metrics.size());
  latest.existing = input.replicas.status;
  for (size_t i = 0; i < decision.metrics.size(); ++i) {
    if (!input.readings[i]) continue;
    find_left_out(latest, i, input);
    if (const auto demand = measure_demand(autoscaler->spec.metrics[i], *input.readings[i], no_departures_))
      latest.demands[i] = demand->total;
  }
  std::optional<Time>& behind = record.status_behind_since;
  behind = is_status_behind(latest) ? std::optional(behind.value_or(now)) : std::nullopt;
}

void DecisionLog::undecided(const kube::Autoscaler& autoscaler) {
  records_[hpa::key_of(autoscaler)].latest.reset();
}

void DecisionLog::rescaled(const kube::Autoscaler& autoscaler, const hpa::Decision& decision, Time now) {
  AutoscalerRecord& record = records_[hpa::key_of(autoscaler)];
  record.replicas = decision.desired;
  keep_change(record, {now, decision.current, decision.desired, By::Headroom,
                       explain_rescale(autoscaler.spec, decision)});
}

void DecisionLog::differed(const kube::Autoscaler& autoscaler, const hpa::Difference& difference, Time now) {
  // The decision may be of the sync before, and so of another spec.
  const bool fits_spec = difference.ours.leading_metric.value_or(0) < autoscaler.spec.metrics.size();
  keep(records_[hpa::key_of(autoscaler)].disagreements,
       {now, difference.theirs, difference.ours.desired,
        fits_spec ? explain_rescale(autoscaler.spec, difference.ours) : ""},
       kMostDisagreements);
}

}  // namespace headroom::insight
