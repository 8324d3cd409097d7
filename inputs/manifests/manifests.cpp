#include "inputs/manifests/manifests.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "base/text/text.h"
#include "inputs/manifests/admission.h"
#include "inputs/manifests/autoscalers.h"
#include "inputs/manifests/workloads.h"

namespace headroom::inputs {
namespace {

// In the order of reading: each needs only what comes before it.
enum class Role : uint8_t {
  LimitRange,
  PriorityClass,
  Node,
  Hpa,
  Autoscaler,
  Vpa,
  Workload,
  Other,
  ReplicaSet,
  Pod
};

struct Kind {
  std::string_view name;
  std::string_view versions;
  Role role;
};

constexpr std::array<Kind, 11> kKinds{{
    {"LimitRange", "v1", Role::LimitRange},
    {"PriorityClass", "scheduling.k8s.io/v1", Role::PriorityClass},
    {"Node", "v1", Role::Node},
    {"HorizontalPodAutoscaler", "autoscaling/v2 autoscaling/v2beta2 autoscaling/v2beta1 autoscaling/v1",
     Role::Hpa},
    {"Autoscaler", "headroom.dev/v1alpha1", Role::Autoscaler},
    {"VerticalPodAutoscaler", "autoscaling.k8s.io/v1 autoscaling.k8s.io/v1beta2", Role::Vpa},
    {"Deployment", "apps/v1", Role::Workload},
    {"StatefulSet", "apps/v1", Role::Workload},
    {"ReplicationController", "v1", Role::Workload},
    {"ReplicaSet", "apps/v1", Role::ReplicaSet},
    {"Pod", "v1", Role::Pod},
}};

// Custom kinds reuse these names, always in a group that has a dot.
const Kind* kind_of(const Document& document) {
  const std::string group = document.id.group();
  for (const Kind& kind : kKinds) {
    if (kind.name != document.id.kind) continue;
    if (group.find('.') == std::string::npos || kind.versions.starts_with(group + "/")) return &kind;
  }
  return nullptr;
}

Role role_of(const Document& document) {
  const Kind* kind = kind_of(document);
  return kind == nullptr ? Role::Other : kind->role;
}

void check_version(const Document& document) {
  const Kind* kind = kind_of(document);
  if (kind == nullptr) return;
  const std::vector<std::string_view> versions = split(kind->versions, ' ');
  if (std::ranges::find(versions, document.id.api_version) != versions.end()) return;
  document.json.reject(
      fmt::format("apiVersion: {} is not served; use {}", quote(document.id.api_version), versions[0]));
}

kube::ObjectKey key_of(const Document& document) {
  const Role role = role_of(document);
  return {role == Role::Node || role == Role::PriorityClass ? "" : document.ns, document.id.name};
}

std::string identity_of(const Document& document) {
  return fmt::format("{}/{}/{}", document.id.group(), document.id.kind, key_of(document).text());
}

// What the API server fills in. The uid is the same on every run.
void complete(kube::ObjectMeta& meta, const Document& document) {
  meta.key = key_of(document);
  if (meta.uid.empty()) meta.uid = identity_of(document);
  meta.generation = std::max(meta.generation, 1);
}

// A namespace, a group, a kind and a name.
using Target = std::tuple<std::string, std::string, std::string, std::string>;

Target target_of(const std::string& ns, const kube::Reference& id) {
  return {ns, id.group(), id.kind, id.name};
}

class Reader {
 public:
  explicit Reader(bool has_pods) : has_pods_(has_pods) {}

  // Throws DecodeError.
  void add(const Document& document) {
    if (document.pod) {
      check_unique(document);
      return add_pod(document);
    }
    const Role role = role_of(document);
    if (std::optional<KedaTarget> target = keda_target_of(document)) {
      keda_targets_.emplace_back(document.ns, std::move(*target));
      return;
    }
    if (role == Role::Other && !(is_scaled(document.ns, document.id) && has_pod_template(document)))
      return add_other(document);
    check_identity(document);
    switch (role) {
      case Role::LimitRange:
        return add_limit_range(document);
      case Role::PriorityClass:
        return admission_.add_priority_class(document.json);
      case Role::Node:
        return add_node(document);
      case Role::Hpa:
        return add_autoscaler(document, kube::AutoscalerKind::Hpa);
      case Role::Autoscaler:
        return add_autoscaler(document, kube::AutoscalerKind::Autoscaler);
      case Role::Vpa:
        return add_vpa(document);
      case Role::Pod:
        return add_pod(document);
      default:
        return add_workload(document);
    }
  }

  Manifests finish(const std::vector<std::string>& foreign_files) && {
    drop_template_sources();
    for (const auto& [ns, target] : keda_targets_) mark_scaled_by_keda(ns, target);
    for (std::string& text : notes_on(skipped_, !manifests_.nodes.empty())) note(std::move(text));
    std::ranges::move(skipped_, std::back_inserter(manifests_.skipped));
    if (!foreign_files.empty())
      note("skipped files that hold no Kubernetes objects: " + join(foreign_files, ", "));
    std::map<std::string, std::vector<Skipped>> skipped_by_name;
    for (const Skipped& one : manifests_.skipped) skipped_by_name[one.id.name].push_back(one);
    for (const kube::Autoscaler& autoscaler : manifests_.autoscalers)
      note_missing_target(autoscaler, skipped_by_name[autoscaler.spec.target.name]);
    return std::move(manifests_);
  }

 private:
  void note(std::string text) { manifests_.notes.push_back(std::move(text)); }

  void note_pause(const Document& document) {
    if (kube::decode_pause(document.json)) note(document.title() + " is run as if it were not paused");
  }

  void note_missing_target(const kube::Autoscaler& autoscaler, const std::vector<Skipped>& namesakes) {
    const kube::Reference& target = autoscaler.spec.target;
    if (find_workload(autoscaler.meta.key.ns, target)) return;
    note(
        fmt::format("{} {} targets {} {}, which is not in its namespace with a pod template and a selector{}",
                    kube::resource_of(autoscaler.kind).kind, autoscaler.meta.key.text(),
                    one_line(target.kind), quote(target.name), skipped_text(namesakes, target.name)));
  }

  bool is_scaled(const std::string& ns, const kube::Reference& id) const {
    return scaled_.contains(target_of(ns, id));
  }

  std::optional<size_t> find_workload(const std::string& ns, const kube::Reference& id) const {
    for (auto [entry, end] = workloads_by_key_.equal_range({ns, id.name}); entry != end; ++entry) {
      if (is_target(manifests_.workloads[entry->second], ns, id)) return entry->second;
    }
    return std::nullopt;
  }

  // A custom kind that no autoscaler targets may only look like a workload, so its faults stop nothing.
  void add_other(const Document& document) {
    if (add_for_colocation(document)) return;
    const Result<> added = try_custom_workload(document, [&] {
      check_identity(document);
      add_workload(document);
    });
    if (!added)
      skipped_.push_back({document.ns, document.id, added.error().message, lacks_pods(document, has_pods_)});
  }

  // A Deployment at no replicas that only lends a Rollout its template is no workload of its own.
  void drop_template_sources() {
    std::set<size_t> dropped;
    for (const auto& source : template_sources_) {
      const Document& rollout = *source.first;
      if (is_scaled(rollout.ns, source.second)) continue;
      const std::optional<size_t> found = find_workload(rollout.ns, source.second);
      if (!found || manifests_.workloads[*found].scale.replicas != 0 || !dropped.insert(*found).second)
        continue;
      manifests_.skipped.push_back(
          {rollout.ns, source.second,
           fmt::format("it is the workloadRef of the Rollout {0}, so name rollout/{0}", rollout.id.name)});
    }
    std::vector<WorkloadManifest> all = std::exchange(manifests_.workloads, {});
    workloads_by_key_.clear();
    for (size_t i = 0; i < all.size(); ++i) {
      if (!dropped.contains(i)) keep(std::move(all[i]));
    }
  }

  void keep(WorkloadManifest workload) {
    workloads_by_key_.emplace(workload.scale.meta.key, manifests_.workloads.size());
    manifests_.workloads.push_back(std::move(workload));
  }

  void mark_scaled_by_keda(const std::string& ns, const KedaTarget& target) {
    if (const std::optional<size_t> found = find_workload(ns, target.workload)) {
      manifests_.workloads[*found].scaled_object = target.scaled_object;
      return;
    }
    note(fmt::format("ScaledObject {} targets {} {}, which is not in its namespace",
                     quote(target.scaled_object), one_line(target.workload.kind),
                     quote(target.workload.name)));
  }

  void check_identity(const Document& document) {
    check_version(document);
    const JsonView metadata = document.json["metadata"];
    if (!metadata) document.json.reject("metadata.name is required");
    check_name(metadata, "name", NameRule::Subdomain);
    if (!metadata["namespace"].view().empty()) check_name(metadata, "namespace", NameRule::Label);
    check_labels(metadata["labels"]);
    check_unique(document);
  }

  void check_unique(const Document& document) {
    const auto [first, fresh] = places_.emplace(identity_of(document), document.place);
    if (!fresh) document.json.reject("it is given twice, first in " + first->second);
  }

  // False if it is of no use to that.
  bool add_for_colocation(const Document& document) {
    const bool is_config = document.id.kind == "ConfigMap" && document.id.name == colocation::kConfigName;
    if (!is_config && !is_offline_job(document)) return false;
    check_identity(document);
    if (is_config) {
      manifests_.colocation = colocation::decode_config(document.json);
    } else {
      manifests_.jobs.push_back(admit_job(document, admission_));
    }
    return true;
  }

  void add_node(const Document& document) {
    kube::Node node = kube::decode_node(document.json);
    const JsonView status = document.json["status"];
    node.allocatable = decode_amounts(status["allocatable"] ? status["allocatable"] : status["capacity"]);
    if (node.allocatable->empty()) note(document.title() + " has no status.capacity, so no pod fits on it");
    complete(node.meta, document);
    node.meta.created = {};  // It is there throughout, even if the replayed time is before it was made.
    label_with_name(node.meta, "kubernetes.io/hostname");
    manifests_.nodes.push_back(std::move(node));
  }

  void add_autoscaler(const Document& document, kube::AutoscalerKind kind) {
    const std::string& json = manifests_.autoscaler_json.emplace_back(in_current_version(document, kind));
    complete(manifests_.autoscalers.emplace_back(admit_autoscaler(json, kind)).meta, document);
    scaled_.insert(target_of(document.ns, manifests_.autoscalers.back().spec.target));
    note_pause(document);
  }

  void add_vpa(const Document& document) {
    complete(manifests_.vpas.emplace_back(admit_vpa(document)).meta, document);
    note_pause(document);
  }

  void add_limit_range(const Document& document) {
    admission_.add_limit_range(document.ns, document.json);
    complete(manifests_.limit_ranges.emplace_back(kube::decode_limit_range(document.json)).meta, document);
  }

  void add_workload(const Document& document) {
    if (role_of(document) == Role::ReplicaSet && belongs_to_a_workload(document)) return;
    WorkloadManifest workload = admit_workload(document, admission_);
    complete(workload.scale.meta, document);
    keep(std::move(workload));
    if (const std::optional<kube::Reference> source = workload_ref_of(document))
      template_sources_.emplace_back(&document, *source);
  }

  void add_pod(const Document& document) {
    if (belongs_to_a_workload(document)) return;
    // A pod from a cluster was admitted there, by rules that may be gone or not among these files.
    kube::Pod pod = document.was_applied() ? document.to_pod() : admission_.admit(document.ns, document.json);
    complete(pod.meta, document);
    if (!pod.finished()) manifests_.pods.push_back(std::move(pod));
  }

  // Whether one of the workloads controls this pod or ReplicaSet, itself or through a ReplicaSet.
  bool belongs_to_a_workload(const Document& document) const {
    const kube::ObjectMeta meta = document.pod ? document.pod->meta : kube::decode_meta(document.json);
    const kube::Reference& owner = *meta.controller;
    if (find_workload(document.ns, owner)) return true;
    if (owner.kind != kube::kReplicaSets.kind) return false;
    // A dump of pods often lacks their ReplicaSet, whose name is its own owner's and a hash.
    const auto [first, end] =
        workloads_by_key_.equal_range({document.ns, owner.name.substr(0, owner.name.rfind('-'))});
    return std::any_of(first, end, [&](const auto& entry) {
      return manifests_.workloads[entry.second].scale.selector->matches(*meta.labels);
    });
  }

  bool has_pods_;  // From a cluster.
  Manifests manifests_;
  std::multimap<kube::ObjectKey, size_t> workloads_by_key_;
  std::set<Target> scaled_;
  Admission admission_;
  std::map<std::string, std::string> places_;  // By identity.
  std::vector<Skipped> skipped_;
  std::vector<std::pair<std::string, KedaTarget>> keda_targets_;               // With their namespaces.
  std::vector<std::pair<const Document*, kube::Reference>> template_sources_;  // With their Rollouts.
};

}  // namespace

Result<Manifests> read_manifests(const std::vector<std::string>& paths, const std::string& ns) {
  Result<Documents> documents = read_documents(paths, ns);
  if (!documents) return fail(documents.error());
  std::multimap<Role, const Document*> in_order;
  for (const Document& document : documents->objects) in_order.emplace(role_of(document), &document);

  Reader reader(has_applied_pods(documents->objects));
  for (const auto& entry : in_order) {
    const Document& document = *entry.second;
    if (const Result<> added = try_decode([&] { reader.add(document); }); !added) {
      return fail("{}: {}", document.title(), added.error().message);
    }
  }
  return std::move(reader).finish(documents->foreign_files);
}

}  // namespace headroom::inputs
