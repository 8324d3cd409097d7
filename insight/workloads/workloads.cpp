#include "insight/workloads/workloads.h"

#include <set>

#include "base/http/message.h"
#include "hpa/controller.h"
#include "hpa/reconciler.h"
#include "insight/workloads/scaling.h"
#include "insight/workloads/sizing.h"
#include "kube/owners.h"

namespace headroom::insight {

// What names one workload.
struct Workloads::Parts {
  std::vector<const kube::Autoscaler*> autoscalers;
  std::vector<const kube::VerticalAutoscaler*> vpas;
  Pods pods;
};

namespace {

template <class Object>
WorkloadId target_of(const Object& object) {
  return {object.meta.key.ns, object.spec.target.kind, object.spec.target.name};
}

template <class Object>
std::vector<const Object*> those_on(const WorkloadId& id, const kube::Store<Object>& store) {
  std::vector<const Object*> found;
  for (const auto& object : store.all_in(id.ns)) {
    if (object->spec.target.name == id.name && object->spec.target.kind == id.kind)
      found.push_back(object.get());
  }
  return found;
}

std::vector<const kube::Autoscaler*> autoscalers_on(const WorkloadId& id, const kube::Cluster& cluster) {
  std::vector<const kube::Autoscaler*> found = those_on(id, cluster.hpas);
  std::ranges::copy(those_on(id, cluster.autoscalers), std::back_inserter(found));
  return found;
}

bool is_cached_workload(const WorkloadId& id, const kube::Cluster& cluster) {
  return std::ranges::any_of(cluster.workloads, [&](const kube::WorkloadStore& store) {
    return store.resource.kind == id.kind && store.scales.find({id.ns, id.name});
  });
}

std::string summary_of(const WorkloadStatus& status) {
  if (!status.troubles.empty()) return status.troubles.front().message;
  if (!status.scaling.empty()) return status.scaling.front().summary;
  return status.sizing.empty() ? "not autoscaled" : status.sizing.front().summary;
}

// Lower is graver.
size_t rank_of(const WorkloadStatus& status) {
  return status.troubles.empty() ? kTroubles.names.size() : static_cast<size_t>(status.troubles.front().kind);
}

}  // namespace

Workloads::Workloads(Sources sources) : sources_(sources), logbook_(std::make_unique<Logbook>()) {
  logbook_->follow(sources_.cluster.hpas);
  logbook_->follow(sources_.cluster.autoscalers);
  if (sources_.hpa != nullptr) sources_.hpa->set_witness(logbook_.get());
}

Workloads::~Workloads() = default;

ScalingCase Workloads::case_of(const kube::Autoscaler& autoscaler) const {
  return {autoscaler, logbook_->of(autoscaler), sources_.cluster,
          sources_.hpa_knows_past ? sources_.hpa : nullptr, sources_.loop.now()};
}

WorkloadStatus Workloads::status_of(const WorkloadId& id, const Parts& parts) const {
  WorkloadStatus status{id};
  for (const kube::Autoscaler* autoscaler : parts.autoscalers) {
    const ScalingCase known = case_of(*autoscaler);
    status.scaling.push_back(scaling_of(known));
    std::ranges::move(troubles_of(known), std::back_inserter(status.troubles));
  }
  for (const kube::VerticalAutoscaler* vpa : parts.vpas) {
    status.sizing.push_back(sizing_of(*vpa, parts.pods));
    std::ranges::move(troubles_of(*vpa), std::back_inserter(status.troubles));
  }
  status.pending_pods = static_cast<int32_t>(
      std::ranges::count_if(parts.pods, [](const auto& pod) { return is_pending(*pod); }));
  if (auto trouble =
          status.pending_pods > 0 ? pending_trouble(id, parts.pods, sources_.loop.now()) : std::nullopt)
    status.troubles.push_back(std::move(*trouble));
  std::ranges::stable_sort(status.troubles, {}, &Trouble::kind);
  status.summary = summary_of(status);
  return status;
}

void Workloads::add_statuses_in(const std::string& ns, std::vector<WorkloadStatus>& statuses) const {
  std::map<WorkloadId, Parts> workloads;
  for (const auto* store : {&sources_.cluster.hpas, &sources_.cluster.autoscalers}) {
    for (const auto& autoscaler : store->all_in(ns))
      workloads[target_of(*autoscaler)].autoscalers.push_back(autoscaler.get());
  }
  for (const auto& vpa : sources_.vpas.all_in(ns)) workloads[target_of(*vpa)].vpas.push_back(vpa.get());
  std::map<WorkloadId, Pods> pods = pods_by_owner(sources_.cluster, ns);
  for (auto& [id, parts] : workloads) {
    parts.pods = std::move(pods[id]);
    statuses.push_back(status_of(id, parts));
  }
}

std::vector<WorkloadStatus> Workloads::statuses(const std::string& ns) const {
  std::set<std::string> namespaces{ns};
  if (ns.empty()) {
    for (const auto& [key, object] : sources_.cluster.hpas.all()) namespaces.insert(key.ns);
    for (const auto& [key, object] : sources_.cluster.autoscalers.all()) namespaces.insert(key.ns);
    for (const auto& [key, object] : sources_.vpas.all()) namespaces.insert(key.ns);
  }
  std::vector<WorkloadStatus> found;
  for (const std::string& each : namespaces) add_statuses_in(each, found);
  std::ranges::sort(found, {}, [](const WorkloadStatus& status) {
    return std::tuple_cat(std::tuple(rank_of(status)),
                          std::tie(status.id.ns, status.id.name, status.id.kind));
  });
  return found;
}

std::vector<std::pair<WorkloadId, Trouble>> Workloads::scaling_troubles() const {
  std::vector<std::pair<WorkloadId, Trouble>> found;
  for (const auto* store : {&sources_.cluster.hpas, &sources_.cluster.autoscalers}) {
    for (const auto& [key, autoscaler] : store->all()) {
      for (Trouble& trouble : troubles_of(case_of(*autoscaler)))
        found.emplace_back(target_of(*autoscaler), std::move(trouble));
    }
  }
  return found;
}

Result<Explanation> Workloads::explain(const WorkloadId& id) const {
  const kube::ObjectKey key{id.ns, id.name};
  const kube::Cluster& cluster = sources_.cluster;
  const auto hpa = id.kind == kube::kHpas.kind ? cluster.hpas.find(key) : nullptr;
  const auto autoscaler = id.kind == kube::kAutoscalers.kind ? cluster.autoscalers.find(key) : hpa;
  const auto vpa = id.kind == kube::kVerticalAutoscalers.kind ? sources_.vpas.find(key) : nullptr;
  const auto pod = id.kind == kube::kPods.kind ? cluster.pods.find(key) : nullptr;
  if (autoscaler) return explain(target_of(*autoscaler), {.autoscalers = {autoscaler.get()}});
  if (vpa) return explain(target_of(*vpa), {.vpas = {vpa.get()}});
  if (pod) return explain(id, {.pods = {pod}});
  Parts parts{autoscalers_on(id, cluster), those_on(id, sources_.vpas), pods_by_owner(cluster, id.ns)[id]};
  if (parts.autoscalers.empty() && parts.vpas.empty() && parts.pods.empty() &&
      !is_cached_workload(id, cluster)) {
    return fail(Error{
        fmt::format("there is no {} {} in namespace {}", one_line(id.kind), quote(id.name), quote(id.ns)),
        http::kNotFound});
  }
  return explain(id, std::move(parts));
}

Explanation Workloads::explain(const WorkloadId& id, Parts parts) const {
  if (parts.pods.empty()) parts.pods = pods_by_owner(sources_.cluster, id.ns)[id];
  Explanation explanation{
      sources_.loop.now(), status_of(id, parts), {}, pending_among(id, parts.pods, sources_.planner)};
  for (const kube::Autoscaler* autoscaler : parts.autoscalers)
    explanation.reasoning.push_back(reasoning_of(case_of(*autoscaler), sources_.planner));
  for (const kube::VerticalAutoscaler* vpa : parts.vpas)
    explanation.reasoning.push_back(reasoning_of(*vpa, parts.pods));
  return explanation;
}

std::vector<PendingPods> Workloads::pending() const {
  std::map<WorkloadId, Pods> by_workload;
  for (const auto& [key, pod] : sources_.cluster.pods.all()) {
    if (!is_pending(*pod)) continue;
    const kube::Reference owner = kube::workload_of(sources_.cluster, *pod);
    by_workload[{key.ns, owner.kind, owner.name}].push_back(pod);
  }
  std::vector<PendingPods> groups;
  for (const auto& [id, pods] : by_workload)
    std::ranges::move(pending_among(id, pods), std::back_inserter(groups));
  std::ranges::stable_sort(groups, {}, &PendingPods::since);
  return groups;
}

const hpa::Decision* Workloads::decision(const WorkloadId& id) const {
  const std::vector<const kube::Autoscaler*> autoscalers = autoscalers_on(id, sources_.cluster);
  if (autoscalers.empty()) return nullptr;
  const std::optional<Decided>& latest = logbook_->of(*autoscalers.front()).latest;
  return latest ? &latest->decision : nullptr;
}

const forecast::Predictor* Workloads::predictor(const WorkloadId& id, const std::string& series) const {
  const std::vector<const kube::Autoscaler*> autoscalers = autoscalers_on(id, sources_.cluster);
  if (autoscalers.empty() || sources_.hpa == nullptr) return nullptr;
  const hpa::Learner* learner = sources_.hpa->reconciler(hpa::key_of(*autoscalers.front())).learner();
  return learner == nullptr ? nullptr : learner->predictor(series);
}

}  // namespace headroom::insight
