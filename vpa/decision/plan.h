#pragma once

#include <functional>
#include <set>

#include "kube/objects/policy.h"
#include "vpa/decision/amounts.h"
#include "vpa/decision/hpa_target.h"
#include "vpa/decision/sizing.h"
#include "vpa/options.h"

namespace headroom::vpa {

// One workload, as the updater finds it.
struct UpdateInput {
  Guidance guidance;
  std::vector<kube::PodPtr> pods;  // Neither finished nor being deleted.
  int32_t replicas = 0;            // As many as it should have.
  Time now;
  UpdateSettings settings;
  std::vector<std::shared_ptr<const kube::DisruptionBudget>> budgets;
  std::vector<HpaTarget> hpa_targets;
  std::set<std::string> not_resizable;  // The uids of pods whose resize the API server refused.
  std::set<std::string> killed_again;   // Of those OOM-killed after a resize that may not have taken effect.
  std::optional<Diagnostic> no_evictions;  // Why there may be none at present.

  std::function<AdmissionRules(const kube::Pod&)> rules_for;
  // The same, with no share of a quota kept for the replicas that are missing.
  std::function<AdmissionRules(const kube::Pod&)> unshared_rules_for;

  // Why a pod of this size would find no node, if that one were gone.
  std::function<std::optional<std::string>(const kube::Pod&, const kube::PodShape&)> why_no_node;
  // The most that the pod could request on its own node.
  std::function<kube::ResourceList(const kube::Pod&)> room_in_place;
  // For how long this process has known of a pod's unfinished resize, by a clock that never jumps.
  std::function<Duration(const kube::Pod&)> seen_resizing_for;

  int32_t min_replicas() const { return guidance.spec.min_replicas.value_or(settings.min_replicas); }
};

struct Update {
  enum class Kind : uint8_t { Resize, ResizeWithRestart, Evict };

  Kind kind = Kind::Resize;
  kube::PodPtr pod;
  kube::PodShape size;
  std::string why;
};

struct UpdatePlan {
  std::vector<Update> updates;         // The most urgent first. At most one of them disrupts a pod.
  int32_t outdated = 0;                // Pods that do not yet run at the size that they should.
  std::optional<Diagnostic> obstacle;  // For the most urgent pod that must wait.
  Amounts ceilings;                    // What the safeguards should have.
};

// Which pods to resize or evict now.
UpdatePlan plan_updates(const UpdateInput& input);

// Growth that the kubelet has not granted may be asked for anew, or taken back, without being a cut.
kube::PodShape without_pending_growth(const kube::Pod& pod);

// What a resize may make of a running pod. It lowers a request by half at most, and lowers no memory limit
// under a process that has sized its heap by it, or that too few other replicas stand behind.
kube::PodShape size_in_place(const kube::Pod& pod, Floors floors, const UpdateInput& input);

// Why the resize that is under way will not do, if that is so.
std::optional<Diagnostic> stuck_resize(const kube::Pod& pod, const UpdateInput& input);

}  // namespace headroom::vpa
