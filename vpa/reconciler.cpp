#include "vpa/reconciler.h"

#include <algorithm>

#include "base/http/message.h"
#include "base/log.h"
#include "vpa/decision/news.h"

namespace headroom::vpa {
namespace {

constexpr int kReadingsPerAdvice = 5;
constexpr int kPeriodsBetweenSteps = 30;  // Time for an HPA to settle on pods of a new size.
constexpr int kPeriodsOfYielding = 5;
constexpr Duration kOldestKill = 1h;  // The limit that an older one met may have been raised since.

std::optional<Finding> finding_if(const char* reason, const std::string& message) {
  return message.empty() ? std::nullopt : std::optional(Finding{reason, message});
}

double target_of(const Coupling& coupling, const kube::Recommendation& recommendation) {
  double total = 0;
  for (const auto& [container, advised] : recommendation)
    total += coupling.covers(container) ? amount_in(advised.target, coupling.resource) : 0;
  return total;
}

}  // namespace

Reconciler::Reconciler(Context& context, VpaPtr vpa)
    : context_(context),
      vpa_(std::move(vpa)),
      stand_ins_(parse_usage_metrics(vpa_->usage_metrics)),
      updater_(context, *vpa_, [this] { sync_soon(); }),
      last_step_(context.steady_now()),
      visit_timer_(context.loop.after(0s, [this] { visit(); })) {}

void Reconciler::update(VpaPtr vpa) {
  if (vpa->usage_metrics != vpa_->usage_metrics) stand_ins_ = parse_usage_metrics(vpa->usage_metrics);
  must_publish_ |= vpa->spec != vpa_->spec && context_.leading();
  vpa_ = std::move(vpa);
  sync_soon();
}

// An OOM kill is taken as it is seen, since the pod may be gone by the next visit.
void Reconciler::on_pod(const kube::PodPtr& before, const kube::PodPtr& after) {
  constexpr size_t kMostWaiting = 100;
  updater_.on_pod(vpa_, before, after);
  if (!after || !is_ours()) return;
  if (!newest_) {
    newest_ = after;
    visit_timer_ = context_.loop.after(0s, [this] { visit(); });
  }
  // A new template may have other containers, or limits in another ratio.
  if (!before && after->shape != newest_->shape) {
    advice_due_at_ = 0;
    sync_soon();
  }
  for (const kube::OomKill& kill : after->trouble().oom_kills) {
    const bool known = before && std::ranges::count(before->trouble().oom_kills, kill) > 0;
    if (!known && kills_.size() < kMostWaiting) kills_.emplace_back(before ? before : after, kill);
  }
  learn_of_kills();
}

void Reconciler::learn_of_kills() {
  if (!archive_.loaded() || kills_.empty()) return;
  for (const auto& [pod, kill] : std::exchange(kills_, {})) learner_.add_oom_kill(*pod, kill);
  sync_soon();
}

bool Reconciler::is_ours() const {
  return vpa_->spec.recommender.empty() || vpa_->spec.recommender == context_.recommender_name;
}

// The stock recommender serves the objects that name none, too.
bool Reconciler::yields_status() {
  std::optional<std::string> rival =
      vpa_->spec.recommender.empty() ? context_.upstream.recommender() : std::nullopt;
  const Time written = vpa_->foreign_write;
  if (written > context_.started && context_.loop.now() - written < kPeriodsOfYielding * context_.period)
    rival = rival.value_or("it wrote the status lately");
  if (rival && !yielding_) {
    context_.warn(*vpa_,
                  {"AnotherRecommender",
                   fmt::format("another recommender is running ({}), so Headroom leaves the status to it; to "
                               "have Headroom's, set spec.recommenders to [{{name: {}}}]",
                               *rival, context_.recommender_name)});
  }
  return yielding_ = rival.has_value();
}

Result<Workload> Reconciler::find_workload() {
  if (!vpa_->spec_error.empty()) return fail(Error{vpa_->spec_error});
  if (!stand_ins_) return fail(stand_ins_.error());
  Result<Workload> workload = context_.directory.workload_of(*vpa_);
  if (workload && !workload->pods.empty()) {
    const auto age = [](const kube::PodPtr& pod) { return std::tie(pod->meta.created, pod->meta.key.name); };
    newest_ = *std::ranges::max_element(workload->pods, {}, age);
  }
  return workload;
}

std::vector<Coupling> Reconciler::couplings() {
  return context_.heed_hpas ? learner_.with_demand(context_.directory.couplings_of(*vpa_))
                            : std::vector<Coupling>();
}

void Reconciler::visit() {
  const Result<Workload> workload = find_workload();
  if (workload && newest_ && is_ours() && !archive_.loaded()) {
    std::vector<std::string> containers;
    for (const kube::Container* container : kube::lasting_containers(*newest_->shape))
      containers.push_back(container->name);
    archive_.load(vpa_, std::move(containers),
                  [this] { visit_timer_ = context_.loop.after(0s, [this] { visit(); }); });
  } else if (workload && !workload->pods.empty()) {
    read_usage(*workload);
    return;
  }
  sync_soon();
}

// For another recommender's object too, if there is an HPA to spare.
void Reconciler::read_usage(const Workload& workload) {
  if (!is_ours() && couplings().empty()) {
    sync_soon();
    return;
  }
  if (std::exchange(reading_, true)) return;
  archive_.catch_up(vpa_);
  for (const kube::PodPtr& pod : readings_ == 0 ? workload.pods : std::vector<kube::PodPtr>()) {
    for (const kube::OomKill& kill : pod->trouble().oom_kills) {
      if (context_.loop.now() - kill.time < kOldestKill && !learner_.knows_of(kill))
        kills_.emplace_back(pod, kill);
    }
  }
  learn_of_kills();
  const auto on_read = [this, pods = workload.pods](const Readings& readings) {
    reading_ = false;
    ++readings_;
    usage_error_ = readings.error;
    learner_.observe(context_.loop.now(), pods, readings, couplings());
    context_.samples({{"outcome", readings.error.empty() ? "read" : "failed"}});
    sync_timer_ = context_.loop.after(0s, [this] { sync(); });
  };
  const auto running =
      std::ranges::count(workload.pods, kube::PodPhase::Running, [](const auto& pod) { return pod->phase; });
  gather(context_.metrics, {vpa_->meta.key.ns, workload.selector}, static_cast<int32_t>(running), *stand_ins_,
         lifetime_.guard(on_read));
}

// Changes come in bursts, as a rollout's do.
void Reconciler::sync_soon() {
  if (!sync_timer_)
    sync_timer_ = context_.loop.after(std::min<Duration>(context_.period / 10, 1s), [this] { sync(); });
}

void Reconciler::sync() {
  sync_timer_.reset();
  if (!context_.leading() || saving_ || publisher_.is_behind(*vpa_)) return;
  const Result<Workload> workload = find_workload();
  Report report(vpa_->status, context_.loop.now());
  if (!is_ours() || yields_status()) {
    advised_ = false;
    if (workload) update_pods(*workload, report);
    return;
  }

  report_faults(workload, report);
  const std::optional<Proposal> proposal = workload ? advise(*workload, report) : std::nullopt;
  if (report.status().recommendation.empty()) report.recommend({}, {});
  if (workload && advised_ && !proposal) update_pods(*workload, report);

  if (!workload || (!std::exchange(must_save_, false) && !proposal && !archive_.save_is_due())) {
    publish(report.status(), std::nullopt);
    return;
  }
  // The history goes first, so that a successor knows all that the advice rests on.
  saving_ = true;
  archive_.save(vpa_, workload->identity, [this, seen = vpa_, status = report.status(), proposal] {
    saving_ = false;
    seen == vpa_ ? publish(status, proposal) : sync_soon();
  });
}

// Whatever is wrong, the last recommendation stays.
void Reconciler::report_faults(const Result<Workload>& workload, Report& report) const {
  report.flag(kConfigUnsupported, finding_if("ConfigUnsupported", workload ? "" : workload.error().message));
  report.flag(
      kNoPodsMatched,
      finding_if("NoPodsMatched", workload && workload->pods.empty() ? "No pods match this VPA object" : ""));
  report.flag(kFetchingHistory, finding_if("CannotLoadHistory", archive_.load_error()));
  if (readings_ > 0) report.flag(kUsageUnavailable, finding_if("MetricsFailed", usage_error_));
}

Evidence Reconciler::evidence(const Workload& workload) {
  std::vector<const kube::Pod*> pods;
  pods.reserve(workload.pods.size());
  for (const kube::PodPtr& pod : workload.pods) pods.push_back(pod.get());
  const bool rested = context_.steady_now() - last_step_ >= kPeriodsBetweenSteps * context_.period;
  const Pace stepwise = rested ? Pace::Step : Pace::Wait;
  const auto room = [this](kube::PodShape size) {
    // That ties it to one node, and the advice is for all of them.
    if (newest_->meta.controller->kind == "DaemonSet") size.constraints.node_affinity = {};
    return outgrown_room(context_.planner, *newest_, size);
  };
  return {.vpa = *vpa_,
          .pod = *newest_->shape,
          .all_pods = workload.pods,
          .usage = learner_.usage(),
          .settings = context_.recommender,
          .couplings = couplings(),
          .pace = vpa_->spec.mode == kube::UpdateMode::Off ? Pace::AllAtOnce : stepwise,
          // One share more, for the pod that a rollout or an eviction adds.
          .rules = context_.directory.rules_for(*newest_, pods,
                                                std::clamp(workload.replicas, 0, INT32_MAX - 1) + 1),
          .outgrown_room = room,
          .larger_nodes_come = context_.larger_nodes_come,
          .history_was_lost = archive_.history_was_lost()};
}

// Nothing, unless there is something new to publish.
std::optional<Proposal> Reconciler::advise(const Workload& workload, Report& report) {
  if (!archive_.loaded() || (readings_ == 0 && !workload.pods.empty())) return std::nullopt;
  const bool news = learner_.take_news();
  must_save_ |= news;
  if (!news && !must_publish_ && advised_ && readings_ < advice_due_at_) return std::nullopt;
  advice_due_at_ = readings_ + kReadingsPerAdvice;
  advised_ = true;
  // With nothing known there is nothing better than what is there.
  if (learner_.usage().empty()) return std::nullopt;

  Proposal proposal = propose(evidence(workload));
  const kube::Condition* limited = vpa_->status.condition(kRecommendationLimited);
  const bool limit_is_new =
      (limited == nullptr ? "" : limited->reason) != proposal.limit.value_or(Finding()).reason;
  if (!must_publish_ && !limit_is_new && !is_news(proposal, *vpa_)) return std::nullopt;
  must_publish_ = true;  // Until the write is known to have landed.
  for (const Coupling& coupling : couplings()) {
    if (target_of(coupling, proposal.recommendation) != target_of(coupling, vpa_->status.recommendation) &&
        coupling.is_shared_out())
      last_step_ = context_.steady_now();
  }
  if (limit_is_new && proposal.limit) context_.warn(*vpa_, *proposal.limit);
  report.recommend(proposal.recommendation, proposal.rationale);
  report.flag(kRecommendationLimited, proposal.limit);
  return proposal;
}

void Reconciler::update_pods(const Workload& workload, Report& report) {
  if (vpa_->spec.mode == kube::UpdateMode::Off || vpa_->status.recommendation.empty()) {
    report.flag(kPodsUpToDate, std::nullopt);
  } else if (const std::optional<Progress> progress = updater_.run(vpa_, workload, couplings())) {
    report.set(kPodsUpToDate, progress->up_to_date, progress->finding);
  }
}

// After a failure that is no conflict, the next visit tries again.
void Reconciler::publish(const kube::VerticalStatus& status, const std::optional<Proposal>& proposal) {
  if (status == vpa_->status && !proposal) return;
  const auto on_written = [this, advises = proposal.has_value()](const Result<>& written) {
    if (written && advises) must_publish_ = false;
    if (written || written.error().http_status == http::kConflict) {
      sync_soon();
    } else {
      log::warning("cannot write to a VerticalPodAutoscaler",
                   {{"object", vpa_->meta.key.text()}, {"error", written.error().message}});
    }
  };
  const VpaPtr seen = vpa_;
  publisher_.publish(*seen, status, proposal ? proposal->rationale : seen->rationale, on_written);
}

}  // namespace headroom::vpa
