#include "insight/workloads/explainer.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/async/activity.h"
#include "base/http/message.h"
#include "base/text/abridged.h"
#include "hpa/controller.h"
#include "insight/workloads/ineffective.h"
#include "insight/workloads/pods.h"
#include "insight/workloads/scaling/scaling.h"
#include "insight/workloads/sizing.h"
#include "insight/workloads/wording.h"

namespace headroom::insight {

// What names one workload, and what examine() finds of it.
struct WorkloadExplainer::Workload {
  kube::WorkloadId id;
  std::vector<kube::AutoscalerPtr> autoscalers;
  std::vector<kube::VpaPtr> vpas;
  Pods pods;

  std::vector<AutoscalerFacts> facts;  // One for each autoscaler.
  std::vector<Trouble> troubles;       // But for those of the VPAs' conditions.
};

namespace {

// Of a custom kind, only a decision tells.
std::optional<PodCounts> headcount_of(const kube::Scale* scale, const std::vector<AutoscalerFacts>& facts) {
  if (scale != nullptr) {
    return PodCounts{scale->replicas, scale->status_replicas,
                     facts.empty() ? scale->meta.created : facts.front().last_moved(),
                     scale->replica_failure.get()};
  }
  if (facts.empty()) return std::nullopt;
  const std::optional<LoggedDecision>& latest = facts.front().record.latest;
  if (!latest) return std::nullopt;
  return PodCounts{latest->decision.current, latest->existing, facts.front().last_moved()};
}

// With no pod to be seen, the workload's own count is all that there is.
std::optional<int32_t> ready_among(const Pods& pods, const std::optional<PodCounts>& count) {
  if (pods.empty()) return count ? std::optional(count->existing) : std::nullopt;
  return static_cast<int32_t>(
      std::ranges::count_if(pods, [](const kube::PodPtr& pod) { return pod->serving(); }));
}

template <class T>
void append(std::vector<T>& all, std::vector<T> more) {
  std::ranges::move(more, std::back_inserter(all));
}

template <class T>
void append(std::vector<T>& all, std::optional<T> one) {
  if (one) all.push_back(std::move(*one));
}

std::string summary_of(const WorkloadStatus& status) {
  if (!status.troubles.empty()) return status.troubles.front().message;
  if (!status.scaling.empty()) return status.scaling.front().summary;
  return status.sizing.empty() ? "not autoscaled" : status.sizing.front().summary;
}

bool failing_pods_explain_no_metrics(const std::vector<kube::AutoscalerPtr>& autoscalers, const Pods& pods,
                                     const std::vector<Trouble>& troubles) {
  const auto is_failure = [](const Trouble& one) {
    return one.kind == Trouble::Kind::PodsFailing || one.kind == Trouble::Kind::OutOfMemory;
  };
  const auto reads_only_pods = [](const kube::AutoscalerPtr& autoscaler) {
    return std::ranges::all_of(autoscaler->spec.metrics, &kube::MetricId::is_per_pod, &kube::MetricSpec::id);
  };
  return std::ranges::any_of(troubles, is_failure) && std::ranges::none_of(pods, &kube::Pod::serving) &&
         std::ranges::all_of(autoscalers, reads_only_pods);
}

// An object may have thousands of metrics or containers, and a selector of any length.
void abridge(Passage& passage) {
  constexpr size_t kMostLines = 40;
  std::vector<std::string>& lines = passage.lines;
  if (const size_t all = lines.size(); all > kMostLines + 1) {
    lines.resize(kMostLines);
    lines.push_back(fmt::format("{} more lines are left out.", all - kMostLines));
  }
  for (std::string& line : lines) line = abridged(line);
}

// Lower is graver.
size_t rank_of(std::vector<Trouble> troubles, const std::vector<kube::VpaPtr>& vpas) {
  for (const kube::VpaPtr& vpa : vpas) append(troubles, troubles_of(*vpa));
  size_t rank = kTroubles.names.size();
  for (const Trouble& trouble : troubles) rank = std::min(rank, static_cast<size_t>(trouble.kind));
  return rank;
}

}  // namespace

WorkloadExplainer::WorkloadExplainer(Sources sources)
    : sources_(sources), decision_log_(std::make_unique<DecisionLog>(sources.cluster)) {
  if (sources_.hpa != nullptr) sources_.hpa->set_decision_observer(decision_log_.get());
}

WorkloadExplainer::~WorkloadExplainer() = default;

AutoscalerFacts WorkloadExplainer::facts_of(const kube::Autoscaler& autoscaler) const {
  return {autoscaler,
          decision_log_->of(autoscaler),
          sources_.cluster,
          sources_.hpa_knows_past ? sources_.hpa : nullptr,
          sources_.loop.now(),
          sources_.controller_liveness,
          decision_log_->other_writer_of(kube::target_of(autoscaler))};
}

WorkloadExplainer::Workload WorkloadExplainer::examine(Workload workload,
                                                       const ClusterFacts& cluster_facts) const {
  auto& [id, autoscalers, vpas, pods, facts, troubles] = workload;
  for (const kube::AutoscalerPtr& autoscaler : autoscalers)
    append(troubles, troubles_of(facts.emplace_back(facts_of(*autoscaler))));
  for (const kube::VpaPtr& vpa : vpas) append(troubles, pause_trouble(*vpa, cluster_facts.now));
  append(troubles, pod_troubles(id, pods, vpas.empty() ? nullptr : vpas.front().get(), cluster_facts));
  if (!autoscalers.empty() || !vpas.empty())
    append(troubles, misplaced_pause(id, sources_.cluster, cluster_facts.now));
  const auto scale = sources_.cluster.scale_of(id);
  if (scale && has_misplaced_settings(*scale))
    append(troubles,
           misplaced_settings(id, *scale, autoscalers.empty() ? nullptr : autoscalers.front().get()));
  const std::optional<PodCounts> count = headcount_of(scale.get(), facts);
  if (count && std::ranges::count(troubles, Trouble::Kind::OverQuota, &Trouble::kind) == 0)
    append(troubles, missing_pods_trouble(id, pods, *count, cluster_facts));
  if (failing_pods_explain_no_metrics(autoscalers, pods, troubles))
    std::erase_if(troubles, [](const Trouble& one) { return one.kind == Trouble::Kind::NoMetrics; });
  for (Trouble& trouble : troubles) {
    std::erase(trouble.commands, "");  // kubectl() gives none for an odd name.
    trouble.message = abridged(trouble.message);
  }
  for (AutoscalerFacts& known : facts) {
    known.ready = ready_among(pods, count);
    known.troubled =
        std::ranges::any_of(troubles, [](const Trouble& one) { return one.kind < Trouble::Kind::AtMaximum; });
  }
  return workload;
}

WorkloadStatus WorkloadExplainer::status_of(const Workload& workload) const {
  const Time now = sources_.loop.now();
  WorkloadStatus status{.id = workload.id, .troubles = workload.troubles, .cluster_pause = cluster_pause()};
  for (const AutoscalerFacts& known : workload.facts) {
    status.scaling.push_back(scaling_of(known));
    append(status.pauses, known.pause());
  }
  for (const kube::VpaPtr& vpa : workload.vpas) {
    status.sizing.push_back(sizing_of(*vpa, workload.pods, now));
    for (Trouble& trouble : troubles_of(*vpa)) {
      trouble.message = abridged(trouble.message);
      status.troubles.push_back(std::move(trouble));
    }
    append(status.pauses, pause_of(*vpa, now));
  }
  status.pending_pods = static_cast<int32_t>(
      std::ranges::count_if(workload.pods, [](const auto& pod) { return is_pending(*pod); }));
  std::ranges::stable_sort(status.troubles, {}, &Trouble::kind);
  status.summary = summary_of(status);
  return status;
}

WorkloadExplainer::Workload WorkloadExplainer::find(const kube::WorkloadId& id) const {
  const kube::WorkloadIndex& index = sources_.cluster.by_workload;
  const auto& [horizontal, vertical] = index.autoscalers_of(id);
  return {id, horizontal, vertical, present_among(index.pods_of(id))};
}

// Those that are autoscaled, or have annotations that only an autoscaler would obey.
bool WorkloadExplainer::is_listed(const kube::WorkloadId& id) const {
  if (sources_.cluster.by_workload.autoscaled().contains(id)) return true;
  const auto scale = sources_.cluster.scale_of(id);
  return scale && has_misplaced_settings(*scale);
}

// Each that is still listed is examined and used within one call, since its facts refer to the caches.
std::function<void(const kube::WorkloadId&)> WorkloadExplainer::visitor(const UseWorkload& use) const {
  const auto cluster_facts = std::make_shared<ClusterFacts>(sources_.cluster, sources_.loop.now());
  return [this, use, cluster_facts](const kube::WorkloadId& id) {
    if (!is_listed(id)) return;
    const Activity activity("examination of", id.text());
    cluster_facts->now = sources_.loop.now();
    use(examine(find(id), *cluster_facts));
  };
}

Walk WorkloadExplainer::walk_listed(const std::string& ns, const UseWorkload& use) const {
  return deferred([this, ns, use] {
    const auto ids = std::make_shared<std::set<kube::WorkloadId>>();
    const auto note = [ids, ns](const kube::WorkloadId& id, const auto& /*autoscalers*/) {
      if (ns.empty() || id.ns == ns) ids->insert(ids->end(), id);
    };
    std::vector<Walk> steps;
    steps.push_back(walk_over(sources_.cluster.by_workload.autoscaled(), note));
    for (const kube::WorkloadStore& store : sources_.cluster.workloads) {
      steps.push_back(walk_over(store.scales.all(), [ids, ns, &store](const auto& key, const auto& scale) {
        if ((ns.empty() || key.ns == ns) && has_misplaced_settings(*scale))
          ids->insert({key.ns, store.resource.kind, key.name});
      }));
    }
    const auto visit = visitor(use);
    steps.push_back(walk_emptying(ids, [visit](const auto& node) { visit(node.value()); }));
    return in_sequence(std::move(steps));
  });
}

// Each is examined twice, since a slow reader would otherwise keep every status for the sake of their order.
Walk WorkloadExplainer::walk_statuses(const std::string& ns, const UseStatus& use) const {
  using Place = std::tuple<size_t, std::string, std::string, std::string, std::string>;
  const auto places = std::make_shared<std::set<Place>>();
  const auto file = [places](const Workload& workload) {
    const kube::WorkloadId& id = workload.id;
    places->emplace(rank_of(workload.troubles, workload.vpas), id.ns, id.name, id.kind, id.group);
  };
  const Walk giving = deferred([this, places, use] {
    const UseWorkload give = [this, use](const Workload& workload) { use(status_of(workload)); };
    return walk_emptying(places, [visit = visitor(give)](const auto& node) {
      const auto& [rank, its_ns, name, kind, group] = node.value();
      visit({its_ns, kind, name, group});
    });
  });
  return in_sequence({walk_listed(ns, file), giving});
}

Walk WorkloadExplainer::walk_statuses_in_any_order(const UseStatus& use) const {
  const UseWorkload give = [this, use](const Workload& workload) { use(status_of(workload)); };
  return walk_listed("", give);
}

std::vector<WorkloadStatus> WorkloadExplainer::statuses(const std::string& ns) const {
  std::vector<WorkloadStatus> found;
  run_to_end(walk_statuses(ns, [&](WorkloadStatus status) { found.push_back(std::move(status)); }));
  return found;
}

Walk WorkloadExplainer::walk_scaling_troubles(const UseTrouble& use) const {
  return walk_listed("", [use](const Workload& workload) {
    for (const Trouble& trouble : workload.troubles) use(workload.id, trouble);
  });
}

Walk WorkloadExplainer::walk_troubled_without_autoscaler(const UseStatus& use) const {
  return deferred([this, use] {
    const auto cluster_facts = std::make_shared<ClusterFacts>(sources_.cluster, sources_.loop.now());
    return sources_.cluster.by_workload.walk(
        [this, use, cluster_facts](const kube::WorkloadId& id, Pods pods) {
          if (is_listed(id)) return;
          Pods present = present_among(std::move(pods));
          if (present.empty()) return;
          cluster_facts->now = sources_.loop.now();
          const Workload workload = examine({.id = id, .pods = std::move(present)}, *cluster_facts);
          if (!workload.troubles.empty()) use(status_of(workload));
        });
  });
}

std::vector<std::pair<kube::WorkloadId, Paused>> WorkloadExplainer::pauses() const {
  std::vector<std::pair<kube::WorkloadId, Paused>> found;
  for (const auto* store : {&sources_.cluster.hpas, &sources_.cluster.autoscalers}) {
    for (const auto& [key, autoscaler] : store->all()) {
      if (auto pause = autoscaler->pause ? facts_of(*autoscaler).pause() : std::nullopt)
        found.emplace_back(kube::target_of(*autoscaler), std::move(*pause));
    }
  }
  for (const auto& [key, vpa] : sources_.cluster.vpas.all()) {
    if (auto pause = pause_of(*vpa, sources_.loop.now()))
      found.emplace_back(kube::target_of(*vpa), std::move(*pause));
  }
  return found;
}

std::optional<Paused> WorkloadExplainer::cluster_pause() const {
  return describe_pause(sources_.cluster.pause, {.resume = "headroom resume --all"}, sources_.loop.now());
}

Result<Explanation> WorkloadExplainer::explain(const kube::WorkloadId& named) const {
  const kube::Cluster& cluster = sources_.cluster;
  const kube::WorkloadId id = cluster.by_workload.with_group(named);
  const kube::ObjectKey key = id.key();
  const auto hpa = id.kind == kube::kHpas.kind ? cluster.hpas.find(key) : nullptr;
  const auto autoscaler = id.kind == kube::kAutoscalers.kind ? cluster.autoscalers.find(key) : hpa;
  const auto vpa = id.kind == kube::kVerticalAutoscalers.kind ? sources_.cluster.vpas.find(key) : nullptr;
  const auto pod = id.kind == kube::kPods.kind ? cluster.pods.find(key) : nullptr;
  if (autoscaler) return explanation_of({.id = kube::target_of(*autoscaler), .autoscalers = {autoscaler}});
  if (vpa) return explanation_of({.id = kube::target_of(*vpa), .vpas = {vpa}});
  if (pod) return explanation_of({.id = id, .pods = {pod}});
  Workload workload = find(id);
  if (workload.autoscalers.empty() && workload.vpas.empty() && workload.pods.empty() &&
      !cluster.scale_of(id)) {
    return fail(Error{
        fmt::format("there is no {} {} in namespace {}", one_line(id.kind), quote(id.name), quote(id.ns)),
        http::kNotFound});
  }
  return explanation_of(std::move(workload));
}

Explanation WorkloadExplainer::explanation_of(Workload workload) const {
  const Activity activity("explanation of", workload.id.text());
  if (workload.pods.empty()) workload.pods = find(workload.id).pods;
  const Time now = sources_.loop.now();
  const Workload found = examine(std::move(workload), {sources_.cluster, now});
  Explanation explanation{now, status_of(found), {}, pending_among(found.id, found.pods, sources_.planner)};
  for (const AutoscalerFacts& known : found.facts)
    explanation.reasoning.push_back(reasoning_of(known, sources_.planner));
  for (const kube::VpaPtr& vpa : found.vpas)
    explanation.reasoning.push_back(reasoning_of(*vpa, found.pods, now));
  for (Reasoning& reasoning : explanation.reasoning) std::ranges::for_each(reasoning.passages, abridge);
  return explanation;
}

Walk WorkloadExplainer::walk_pending(std::vector<PendingPods>& groups) const {
  const auto add = [&groups](const kube::WorkloadId& id, Pods pods) {
    std::erase_if(pods, [](const kube::PodPtr& pod) { return !is_pending(*pod); });
    if (!pods.empty()) append(groups, pending_among(id, std::move(pods)));
  };
  return in_sequence({sources_.cluster.by_workload.walk(add),
                      single_step([&groups] { std::ranges::stable_sort(groups, {}, &PendingPods::since); })});
}

const hpa::Decision* WorkloadExplainer::decision(const kube::WorkloadId& id) const {
  const auto& autoscalers = sources_.cluster.by_workload.autoscalers_of(id).horizontal;
  if (autoscalers.empty()) return nullptr;
  const std::optional<LoggedDecision>& latest = decision_log_->of(*autoscalers.front()).latest;
  return latest ? &latest->decision : nullptr;
}

const forecast::Predictor* WorkloadExplainer::predictor(const kube::WorkloadId& id,
                                                        const std::string& series) const {
  const auto& autoscalers = sources_.cluster.by_workload.autoscalers_of(id).horizontal;
  if (autoscalers.empty() || sources_.hpa == nullptr) return nullptr;
  return sources_.hpa->predictor(*autoscalers.front(), series);
}

}  // namespace headroom::insight
