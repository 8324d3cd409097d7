#include "inputs/cluster/copy.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text/text.h"
#include "inputs/manifests/admission.h"
#include "inputs/manifests/workloads.h"
#include "kube/objects/policy.h"
#include "kube/placement_kinds.h"
#include "scheduler/placement/evaluation/evaluation.h"

namespace headroom::inputs {
namespace {

constexpr int32_t kMostReplicasMade = 150'000;

bool has_namespace(const std::string& kind) {
  return kind == kube::kServices.kind || kind == kube::kVolumeClaims.kind ||
         kind == kube::kStorageCapacities.kind || kind == kube::kResourceQuotas.kind;
}

template <class T>
T completed(T object, const Document& document, bool namespaced) {
  object.meta.key = {namespaced ? document.ns : "", document.id.name};
  if (object.meta.uid.empty()) object.meta.uid = document.id.kind + "/" + object.meta.key.text();
  return object;
}

// A number or a percentage, which rounds up.
std::function<int32_t(int32_t)> decode_share(JsonView json) {
  if (!json.is_string() && json.int32() < 0) json.reject("must not be negative");
  if (!json.is_string()) return [count = json.int32()](int32_t /*whole*/) { return count; };
  const std::string_view text = json.view();
  const std::optional<int64_t> percent =
      text.ends_with('%') ? parse_integer(text.substr(0, text.size() - 1)) : std::nullopt;
  if (!percent || *percent < 0 || *percent > 100)
    json.reject("must be a whole number, or a percentage such as 50%");
  return [share = *percent](int32_t whole) { return static_cast<int32_t>(((share * whole) + 99) / 100); };
}

}  // namespace

ClusterCopy::ClusterCopy() {
  readers_ = {
      {kube::kLimitRanges, [this](const Document& one) { admission_.add_limit_range(one.ns, one.json); }},
      {kube::kPriorityClasses, [this](const Document& one) { admission_.add_priority_class(one.json); }},
      {kube::kNodes, [this](const Document& one) { add_node(one); }},
      {kube::kPods, [this](const Document& one) { add_pod(one); }},
      {kube::kDisruptionBudgets, [this](const Document& one) { add_budget(one); }},
      {kube::kNamespaces, [this](const Document& one) {
         kube::Namespace made = completed(kube::decode_namespace(one.json), one, false);
         label_with_name(made.meta, "kubernetes.io/metadata.name");
         cluster.namespaces.put(std::move(made));
       }}};
  const auto read_plainly = [this](const kube::ApiResource& kind, auto& store, auto decode) {
    readers_.push_back({kind, [&store, decode](const Document& one) {
                          store.put(completed(decode(one.json), one, has_namespace(one.id.kind)));
                        }});
  };
  read_plainly(kube::kServices, cluster.services, kube::decode_service);
  read_plainly(kube::kResourceQuotas, cluster.quotas, kube::decode_resource_quota);
  kube::for_each_storage_kind(cluster.storage, read_plainly);
  for (const kube::ApiResource& kind : {kube::kDaemonSets, kube::kDeployments, kube::kStatefulSets,
                                        kube::kReplicaSets, kube::kReplicationControllers})
    readers_.push_back({kind, [this, kind](const Document& one) { add_workload(kind, one); }});
}

std::vector<kube::ApiResource> ClusterCopy::kinds() const {
  std::vector<kube::ApiResource> all;
  std::ranges::transform(readers_, std::back_inserter(all), &Reader::kind);
  return all;
}

void ClusterCopy::add(const kube::ApiResource& kind, const Document& document) {
  if (document.id.name.empty()) document.json.reject("metadata.name is required");
  const auto reader = std::ranges::find_if(readers_, [&](const Reader& each) {
    return each.kind.plural == kind.plural && each.kind.group == kind.group;
  });
  if (reader == readers_.end())
    add_workload(kind, document);
  else
    reader->read(document);
}

Result<> ClusterCopy::add_all(const std::vector<Document>& documents) {
  std::set<const Document*> read;
  for (const kube::ApiResource& kind : kinds()) {
    for (const Document& document : documents) {
      if (document.id.kind != kind.kind || document.id.group() != kind.group) continue;
      read.insert(&document);
      if (const Result<> added = try_decode([&] { add(kind, document); }); !added)
        return fail("{}: {}", document.title(), added.error().message);
    }
  }
  const bool has_pods = has_applied_pods(documents);
  for (const Document& document : documents) {
    if (read.contains(&document)) continue;
    if (const Result<> added = add_custom(document); !added)
      skipped_.push_back({document.ns, document.id, added.error().message, lacks_pods(document, has_pods)});
  }
  std::ranges::move(notes_on(skipped_, /*has_nodes=*/true), std::back_inserter(notes));
  return {};
}

Result<> ClusterCopy::add_custom(const Document& document) {
  return try_custom_workload(document, [&] { add(resource_of(document.id), document); });
}

void ClusterCopy::add_node(const Document& document) {
  kube::Node node = completed(kube::decode_node(document.json), document, false);
  if (!document.was_applied()) {
    if (node.allocatable->empty()) node.allocatable = decode_amounts(document.json["status"]["capacity"]);
    if (!node.allocatable->contains("pods"))
      notes.push_back(document.title() + " has no status.capacity.pods, so no pod fits on it");
    label_with_name(node.meta, placement::kHostLabel);
    if (node.cordoned) return cordon(std::move(node));
  }
  cluster.nodes.put(std::move(node));
}

void ClusterCopy::cordon(kube::Node node) {
  node.cordoned = true;
  const kube::Taint taint{"node.kubernetes.io/unschedulable", "", "NoSchedule"};
  if (std::ranges::count(node.taints, taint) == 0) node.taints.push_back(taint);
  cluster.nodes.put(std::move(node));
}

void ClusterCopy::add_pod(const Document& document) {
  const bool applied = document.was_applied();
  kube::Pod pod =
      completed(applied ? document.to_pod() : admission_.admit(document.ns, document.json), document, true);
  if (applied || pod.finished()) {
    cluster.pods.put(std::move(pod));
  } else if (pod.node_name.empty()) {
    new_pods_.push_back(pod.meta.key);
    cluster.pods.put(std::move(pod));
  } else {
    start_pod(pod, pod.node_name);
  }
}

// A cluster has admitted its own workloads, by rules that may be unknown here.
void ClusterCopy::add_workload(const kube::ApiResource& kind, const Document& document) {
  const bool applied = document.was_applied();
  const auto decode = kind.group.empty() ? kube::decode_replication_controller : kube::decode_workload;
  kube::Scale scale = completed(decode(document.json), document, true);
  if (scale.meta.controller->kind != kube::kDeployments.kind) {
    Result<WorkloadManifest> workload = try_decode([&] { return admit_workload(document, admission_); });
    if (!workload && !applied) throw DecodeError(workload.error().message);
    if (!workload)
      workload = WorkloadManifest{kind, scale, kube::decode_pod(document.json["spec"]["template"])};
    if (!applied && scale.replicas > kMostReplicasMade)
      document.json["spec"]["replicas"].reject(fmt::format("must be at most {}", kMostReplicasMade));
    scale.selector = workload->scale.selector;
    workload->scale = scale;
    workload->pod.meta.key = scale.meta.key;
    workload->pod.volumes = kube::decode_pod_volumes(document.json["spec"]["template"]["spec"]);
    templates_.push_back({std::move(*workload), applied});
  }
  if (kube::Store<kube::Scale>* store = cluster.scales_of(document.id)) store->put(std::move(scale));
}

void ClusterCopy::add_budget(const Document& document) {
  const kube::DisruptionBudget budget =
      completed(kube::decode_disruption_budget(document.json), document, true);
  cluster.disruption_budgets.put(budget);
  const JsonView spec = document.json["spec"];
  const JsonView status = document.json["status"];
  const int32_t desired = status["desiredHealthy"].int32();
  if (spec["unhealthyPodEvictionPolicy"].view() == "AlwaysAllow" ||
      (desired > 0 && status["currentHealthy"].int32() >= desired))
    budgets_that_let_unready_pods_go.insert(budget.meta.key);
  if (status["disruptionsAllowed"]) return;
  const bool is_maximum = static_cast<bool>(spec["maxUnavailable"]);
  const JsonView share = spec[is_maximum ? "maxUnavailable" : "minAvailable"];
  pending_budgets_.push_back({budget.meta.key, is_maximum, decode_share(share)});
}

kube::PodPtr ClusterCopy::newest_pod_of(const WorkloadManifest& workload) const {
  if (!workload.scale.selector) return nullptr;
  // By label, since the manifests may lack the pods' ReplicaSets.
  std::vector<kube::PodPtr> pods =
      cluster.by_label.select(workload.scale.meta.key.ns, *workload.scale.selector);
  std::erase_if(
      pods, [](const kube::PodPtr& pod) { return pod->finished() || pod->meta.controller->kind.empty(); });
  return kube::newest_of(pods);
}

Result<kube::PodPtr> ClusterCopy::example_of(const std::string& kind, const kube::ObjectKey& key) const {
  if (kind == kube::kPods.kind) {
    if (kube::PodPtr pod = cluster.pods.find(key)) return pod;
    return fail("there is no pod {} in namespace {}; choose another with -n", quote(key.name), quote(key.ns));
  }
  for (const auto& [workload, applied] : templates_) {
    if (workload.resource.kind != kind || workload.scale.meta.key != key) continue;
    const kube::PodPtr newest = applied ? newest_pod_of(workload) : nullptr;
    return newest ? newest : std::make_shared<kube::Pod>(workload.pod);
  }
  std::vector<Skipped> alike = skipped_;
  std::erase_if(alike, [&](const Skipped& one) {
    return one.ns != key.ns || lowercase(one.id.kind) != lowercase(kind);
  });
  const std::string why = skipped_text(alike, key.name);
  return fail("there is no {} {} in namespace {}{}", kind, quote(key.name), quote(key.ns),
              why.empty() ? "; choose another with -n" : why);
}

std::vector<kube::PodPtr> ClusterCopy::pods_under(const kube::DisruptionBudget& budget) const {
  if (!budget.selector) return {};
  return cluster.by_label.select(budget.meta.key.ns, *budget.selector);
}

void ClusterCopy::start_pod(kube::Pod pod, const std::string& node) {
  pod.node_name = node;
  pod.phase = kube::PodPhase::Running;
  pod.ready = kube::Readiness::True;
  cluster.pods.put(std::move(pod));
}

void ClusterCopy::make_pods(const WorkloadManifest& workload) {
  const auto replica = [&](const std::string& suffix) {
    kube::Pod pod = workload.pod;
    pod.meta.key.name += "-" + suffix;
    while (cluster.pods.find(pod.meta.key)) pod.meta.key.name += "x";
    pod.meta.uid = "Pod/" + pod.meta.key.text();
    return pod;
  };
  if (workload.resource.kind != kube::kDaemonSets.kind) {
    for (int32_t i = 0; i < workload.scale.replicas; ++i) {
      const kube::Pod pod = replica(std::to_string(i));
      cluster.pods.put(pod);
      new_pods_.push_back(pod.meta.key);
    }
    return;
  }
  const auto example = std::make_shared<const kube::Pod>(workload.pod);
  const placement::NodeTable& nodes = planner.snapshot().nodes();
  for (const placement::NodeId node : std::vector(nodes.all())) {
    if (planner.evaluate(example, "").fits(node)) start_pod(replica(nodes.name(node)), nodes.name(node));
  }
}

void ClusterCopy::place_new_pods(const kube::ObjectKey& left_pending) {
  std::erase(new_pods_, left_pending);
  std::vector<kube::PodPtr> pods;
  for (const kube::ObjectKey& key : new_pods_) pods.push_back(cluster.pods.find(key));
  std::ranges::stable_sort(pods, std::greater(),
                           [](const kube::PodPtr& pod) { return pod->shape->priority; });
  size_t unplaced = 0;
  std::string first_cause;
  for (const kube::PodPtr& unstarted : pods) {
    const kube::ObjectKey& key = unstarted->meta.key;
    const kube::PodPtr pod = cluster.pods.find(key);
    placement::Evaluation& evaluation = planner.evaluate(pod, "");
    if (const std::optional<placement::NodeId> node = evaluation.best()) {
      start_pod(*pod, planner.snapshot().nodes().name(*node));
    } else if (unplaced++ == 0) {
      first_cause = fmt::format("{}: {}", key.text(), evaluation.diagnosis().message);
    }
  }
  if (unplaced > 0)
    notes.push_back(fmt::format("{} of the manifests' own {} pods found no node, such as {}", unplaced,
                                new_pods_.size(), first_cause));
}

// A quota from a cluster has counted the pods that were there.
void ClusterCopy::charge_quotas() {
  const std::set<kube::ObjectKey> made(new_pods_.begin(), new_pods_.end());
  for (const auto& [name, before] : kube::ObjectMap(cluster.quotas.all())) {
    kube::ResourceQuota quota = *before;
    for (const kube::PodPtr& pod : cluster.pods.all_in(name.ns)) {
      if (!pod->finished() && (before->used.empty() || made.contains(pod->meta.key)))
        kube::charge(quota, *pod->shape);
    }
    cluster.quotas.put(std::move(quota));
  }
}

void ClusterCopy::settle(const kube::ObjectKey& left_pending) {
  for (const auto& [workload, applied] : templates_) {
    if (!applied && !newest_pod_of(workload)) make_pods(workload);
  }
  place_new_pods(left_pending);
  charge_quotas();
  for (const auto& [name, is_maximum, share_of] : pending_budgets_) {
    kube::DisruptionBudget budget = *cluster.disruption_budgets.find(name);
    int32_t wanted = 0;
    int32_t healthy = 0;
    for (const kube::PodPtr& pod : pods_under(budget)) {
      if (pod->finished()) continue;
      ++wanted;
      healthy += pod->serving() ? 1 : 0;
    }
    const int32_t must_stay = is_maximum ? wanted - share_of(wanted) : share_of(wanted);
    budget.disruptions_allowed = std::max(healthy - must_stay, 0);
    cluster.disruption_budgets.put(std::move(budget));
  }
}

}  // namespace headroom::inputs
