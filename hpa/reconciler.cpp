#include "hpa/reconciler.h"

#include "base/async/activity.h"
#include "base/http/message.h"
#include "base/log.h"
#include "base/text/text.h"
#include "base/text/wording.h"
#include "hpa/observing.h"
#include "hpa/readings.h"

namespace headroom::hpa {
namespace {

using kube::AutoscalerKind;

bool asks_the_same(const kube::Autoscaler& a, const kube::Autoscaler& b) {
  if (&a == &b) return true;
  return a.spec == b.spec && a.spec_error == b.spec_error &&
         (a.pause && b.pause ? *a.pause == *b.pause : a.pause == b.pause) &&
         have_same_tuning(a.annotations, b.annotations);
}

// A controller that does not know the condition may have gone to zero, and left it False.
std::optional<bool> scaled_to_zero(const kube::AutoscalerStatus& status) {
  const kube::Condition* condition = status.condition(kube::kScaledToZero);
  if (condition == nullptr) return std::nullopt;
  if (condition->status == "True") return true;
  const kube::Condition* active = status.condition(kube::kScalingActive);
  const bool chose_zero =
      status.desired_replicas == 0 && (active == nullptr || active->reason != "ScalingDisabled");
  return chose_zero ? std::nullopt : std::optional(false);
}

std::string guard_list(const Decision& decision) {
  std::vector<std::string> names;
  for (const GuardNote& note : decision.guards) names.emplace_back(kGuards[note.guard]);
  return names.empty() ? "none" : join(names, ",");
}

}  // namespace

Reconciler::Reconciler(Context& context, const kube::AutoscalerPtr& autoscaler)
    : context_(context),
      autoscaler_(autoscaler),
      tuning_(read_tuning(autoscaler->annotations)),
      selector_entry_(context.selector_index, autoscaler_),
      ownership_(context.stock_hpas, context.settings.sync_period) {
  ownership_.observe(autoscaler->foreign_write, context.loop.now());
}

void Reconciler::update(const kube::AutoscalerPtr& autoscaler) {
  const kube::AutoscalerPtr before = std::exchange(autoscaler_, autoscaler);
  ownership_.observe(autoscaler->foreign_write, context_.loop.now());
  if (!asks_the_same(*before, *autoscaler)) {
    tuning_ = read_tuning(autoscaler->annotations);
    lookahead_.on_tuning_changed();
    wanted_ = true;
    // Its readings would be dropped, and a pin must not wait for a source that hangs.
    if (sync_ && sync_->gathering && autoscaler->pause) {
      ++gatherings_;
      sync_.reset();
    }
  }
  if (wanted_) sync_soon();
}

void Reconciler::on_target_changed() {
  if (wanted_) return sync_soon();
  if (sync_ || next_sync_ || !autoscaler_->pause || !paused()) return;
  // Not at once, since another writer may answer each write with its own.
  const auto scale = context_.cluster.scale_of(autoscaler_->meta.key.ns, autoscaler_->spec.target);
  if (scale && autoscaler_->pause->replicas.value_or(scale->replicas) != scale->replicas)
    next_sync_ = context_.loop.after(1s, [this] { visit(context_.loop.now()); });
}

void Reconciler::sync_soon() {
  wanted_ = true;
  if (!sync_) next_sync_ = context_.loop.after(0s, [this] { visit(context_.loop.now()); });
}

bool Reconciler::cache_is_behind() const {
  const auto scale = context_.cluster.scale_of(autoscaler_->meta.key.ns, autoscaler_->spec.target);
  return stale_.contains(autoscaler_->meta) || (scale && stale_scales_.contains(scale->meta));
}

std::optional<std::string> Reconciler::objection() const {
  if (autoscaler_->kind == AutoscalerKind::Hpa) return ownership_.objection(context_.loop.now());
  if (context_.observe_only) {
    return fmt::format(
        "Headroom may not scale, since {} is set. Set hpa.mode=autoscalers, and keep any HPA until then",
        setting("--hpa-observe-only"));
  }
  const kube::Autoscaler* hpa = selector_entry_.hpa_on_same_target();
  if (hpa == nullptr) return std::nullopt;
  return fmt::format("the HPA {0} names the same target. To hand over: kubectl delete hpa {0} -n {1}",
                     hpa->meta.key.name, hpa->meta.key.ns);
}

StatusBuilder& Reconciler::status_builder() {
  if (!sync_->status_builder) {
    sync_->version = autoscaler_->meta.resource_version;
    sync_->autoscaler = autoscaler_;
    return sync_->status_builder.emplace(*autoscaler_, sync_->now);
  }
  return *sync_->status_builder;
}

void Reconciler::visit(Time tick) {
  if (sync_) return;
  wanted_ = cache_is_behind();
  if (wanted_) return;
  next_sync_.reset();
  history_tracker_.follow_clock(context_.loop.now() - context_.loop.uptime());
  history_tracker_.follow_journal(*autoscaler_, context_.loop.now());
  stale_.clear();
  stale_scales_.clear();
  sync_ = std::make_unique<Sync>(Sync{autoscaler_, tick, context_.loop.uptime()});
  sync_->pause = kube::in_force(autoscaler_->pause, context_.loop.now());
  if (!autoscaler_->spec_error.empty()) {
    selector_entry_.clear_selector();
    status_builder().invalid_spec(autoscaler_->spec_error);
    end_undecided();
  } else if (const auto scale =
                 history_tracker_.in_doubt(context_.leading())
                     ? nullptr
                     : context_.cluster.scale_of(autoscaler_->meta.key.ns, autoscaler_->spec.target)) {
    use_scale(scale);
  } else {  // Also for a cached kind: the target may be newer than the cache.
    context_.actions.get_scale(autoscaler_->meta.key.ns, autoscaler_->spec.target,
                               resume(&Reconciler::on_scale));
  }
}

void Reconciler::on_scale(const Result<kube::Scale>& scale) {
  if (!asks_the_same(*sync_->autoscaler, *autoscaler_)) return finish();
  if (!scale) {
    if (scale.error().http_status == http::kNotFound) selector_entry_.clear_selector();
    ScaleHistory& history = history_tracker_.history();
    if (!history.proposals.empty()) history.failing_since = history.failing_since.value_or(sync_->now);
    status_builder().failed_to_get_scale(scale.error());
    return end_undecided();
  }
  use_scale(std::make_shared<kube::Scale>(*scale));
}

void Reconciler::use_scale(std::shared_ptr<const kube::Scale> scale) {
  sync_->scale = std::move(scale);
  const Result<kube::Selector>& selector = sync_->scale->selector;
  if (!selector || selector->empty() || !measures()) return on_readings({});
  read_metrics(*selector);
}

bool Reconciler::measures() const {
  const kube::PausePtr& pause = sync_->pause;
  const int32_t current = sync_->scale->replicas;
  if (pause && pause->replicas.value_or(current) != current && !observing()) return false;
  return needs_metrics(autoscaler_->spec, current, pause != nullptr);
}

void Reconciler::read_metrics(const kube::Selector& selector) {
  const std::string& ns = autoscaler_->meta.key.ns;
  const kube::AutoscalerSpec& spec = autoscaler_->spec;
  selector_entry_.set_selector(selector);
  sync_->pods = context_.cluster.by_label.select(ns, selector);
  std::vector<kube::MetricSpec> metrics = metrics_to_read(spec);
  std::vector<std::optional<Result<Reading>>> known(writes_status() ? 0 : metrics.size());
  for (size_t i = 0; i < known.size(); ++i) {
    if (!metrics[i].id.is_resource())
      known[i] = published_reading(metrics[i], autoscaler_->status,
                                   {sync_->scale->replicas, sync_->scale->status_replicas}, sync_->pods);
  }
  sync_->gathering = true;
  const auto on_gathered = [gathering = ++gatherings_](Reconciler& self, Readings readings) {
    if (gathering == self.gatherings_) self.on_readings(std::move(readings));
  };
  // A whole batch is answered at once, and each of these may have a history to restore or to save.
  const bool needs_own_turn = context_.settings.fits_on_worker && wants_forecasts(spec, tuning_);
  const auto deliver = [&loop = context_.loop, needs_own_turn,
                        next = resume(on_gathered)](Readings readings) {
    if (!needs_own_turn) return next(std::move(readings));
    loop.post([next, held = std::move(readings)]() mutable { next(std::move(held)); });
  };
  gather_readings(context_.metrics, std::move(metrics), {ns, selector}, sync_->pods, deliver,
                  std::move(known));
}

bool Reconciler::selector_is_usable() {
  const kube::Scale& scale = *sync_->scale;
  if (measures() && !scale.selector) {
    status_builder().unusable_selector(scale.replicas, "InvalidSelector", scale.selector.error().message);
    return false;
  }
  if (measures() && scale.selector->empty()) {
    status_builder().unusable_selector(scale.replicas, "SelectorRequired",
                                       "the HPA target's scale is missing a selector");
    return false;
  }
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> rivals;
  for (const Key& rival : selector_entry_.rivals(sync_->pods)) {
    if (rivals.size() < kMostNamed) rivals.push_back(rival.text());
  }
  if (rivals.empty()) return true;
  status_builder().unusable_selector(
      scale.replicas, "AmbiguousSelector",
      fmt::format("pods by selector {} are controlled by multiple HPAs: this one and {}",
                  scale.selector.value_or(kube::Selector()).text(), join(rivals, ", ")));
  return false;
}

void Reconciler::on_readings(Readings readings) {
  const Activity activity("sync of the autoscaler", autoscaler_->meta.key.text());
  sync_->gathering = false;
  if (!asks_the_same(*sync_->autoscaler, *autoscaler_)) return finish();
  // Whole seconds only: the jitter of a quick fetch must not decide whether a policy's period has passed.
  sync_->decided = context_.loop.uptime();
  sync_->now += std::chrono::floor<std::chrono::seconds>(sync_->decided - sync_->started);
  if (!selector_is_usable()) return end_undecided();
  const bool writing = context_.leading() && !observing();
  make_decision(std::move(readings), writing);
  const Decision& decision = sync_->decision;
  if (writing) check_room(decision.desired > decision.current);
  // The condition goes first, since a zero without it would be taken for a person's, and never end.
  const bool needs_condition = decision.desired == 0 && scaled_to_zero(autoscaler_->status) != true;
  const bool scales = writing && decision.desired != decision.current;
  if (scales && !needs_condition) return carry_out();
  sync_->scales_next = scales;
  publish();
}

void Reconciler::make_decision(Readings readings, bool writing) {
  const kube::AutoscalerSpec& spec = autoscaler_->spec;
  const ReplicaCounts replicas{sync_->scale->replicas, sync_->scale->status_replicas};
  mark_foreign_pods(context_.cluster, spec.target, readings);
  const bool learns =
      lookahead_.update(autoscaler_, sync_->pods, readings, sync_->now, resume(&Reconciler::sync_soon));
  if (learns && context_.leading() && !told_to_write_nothing())
    context_.history_store.save_if_due(*autoscaler_, sync_->scale->meta);
  const bool comparing = observing();
  if (comparing && !comparison_) comparison_ = std::make_unique<Comparison>();
  const kube::PausePtr pause = comparing ? nullptr : sync_->pause;  // Another controller takes no notice.
  const DecisionInput input{context_.settings,
                            tuning_,
                            replicas,
                            std::move(readings),
                            lookahead_.prediction(),
                            pause,
                            scaled_to_zero(autoscaler_->status)};
  history_tracker_.begin_sync(*autoscaler_, replicas.spec, writing, sync_->now);
  const std::optional<int32_t> moved_from = history_tracker_.moved_from();
  if (comparing && moved_from) {
    note(comparison_->of_move(spec, input, *moved_from, history_tracker_.history(), sync_->now));
  }
  history_tracker_.count_foreign_move(replicas.spec, sync_->now);

  Decision& decision = sync_->decision = decide(spec, input, history_tracker_.history(), sync_->now);
  remember(history_tracker_.history(), spec, context_.settings, decision, sync_->now);
  if (comparing) note(comparison_->of_standstill(decision, context_.settings.sync_period, sync_->now));
  for (const GuardNote& guard : decision.guards)
    context_.guards({{"guard", std::string(kGuards[guard.guard])}});
  status_builder().decided(spec, decision, tuning_);
  if (context_.decision_observer != nullptr)
    context_.decision_observer->decided(autoscaler_, input, decision, sync_->now);
  if (context_.on_decision) context_.on_decision(*autoscaler_, decision);
}

std::vector<kube::PodPtr> Reconciler::present_pods() const {
  const std::optional<kube::Selector>& selector = selector_entry_.selector();
  return selector ? context_.cluster.by_label.select(autoscaler_->meta.key.ns, *selector)
                  : std::vector<kube::PodPtr>();
}

// The answer never changes the decision: a node autoscaler acts only on pods that are Pending.
void Reconciler::check_room(bool scaling_up) {
  const Result<kube::Selector>& selector = sync_->scale->selector;
  if (context_.planner == nullptr || !selector || selector->empty()) return;
  if (scaling_up && sync_->pods.empty())
    sync_->pods = context_.cluster.by_label.select(autoscaler_->meta.key.ns, *selector);
  const placement::NewReplicas wanted =
      unplaced_replicas(*context_.planner, sync_->pods, *selector, sync_->decision.desired);
  if (wanted.count == 0) status_builder().all_placed();
  if (wanted.count == 0 || !wanted.example) return;
  const placement::ReplicaPlan batch = plan_replicas(*context_.planner, wanted);
  status_builder().room_for(batch.nodes.size(), wanted.count, batch.shortage, !batch.quota.empty());
  if (scaling_up && context_.announce_replicas) context_.announce_replicas(wanted);
}

bool Reconciler::told_to_write_nothing() const {
  return autoscaler_->kind == AutoscalerKind::Hpa && context_.stock_hpas == StockHpas::Observe;
}

// An Autoscaler that only observes still has a status of its own to show what it would do.
bool Reconciler::writes_status() const {
  return context_.leading() && (autoscaler_->kind == AutoscalerKind::Autoscaler || !observing());
}

void Reconciler::note(const std::optional<Difference>& difference) {
  if (!difference) return;
  context_.differences({});
  if (context_.decision_observer != nullptr)
    context_.decision_observer->differed(*autoscaler_, *difference, sync_->now);
  log::info("Headroom would differ from the controller that it observes",
            {{"namespace", autoscaler_->meta.key.ns},
             {"object", key_of(*autoscaler_).text()},
             {"replicas", std::to_string(difference->theirs)},
             {"headroom", std::to_string(difference->ours.desired)},
             {"guards", guard_list(difference->ours)}});
}

void Reconciler::end_undecided() {
  if (context_.decision_observer != nullptr) context_.decision_observer->undecided(*autoscaler_);
  publish();
}

void Reconciler::finish() {
  context_.sync_time(to_seconds(context_.loop.uptime() - sync_->started));
  sync_.reset();
  if (wanted_) sync_soon();
}

}  // namespace headroom::hpa
