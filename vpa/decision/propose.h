#pragma once

// vpa/decision/ decides with no I/O: the target to publish (`propose`), a pod's size (`size_pod`), and the
// pods to update (`plan_updates`). cuts/ lowers requests in safe steps.

#include <functional>
#include <map>

#include "vpa/decision/amounts.h"
#include "vpa/decision/hpa_target.h"
#include "vpa/decision/sizing.h"
#include "vpa/recommender/advice.h"

namespace headroom::vpa {

// All that a recommendation for one VerticalPodAutoscaler rests on.
struct ProposalInput {
  const kube::VerticalAutoscaler& vpa;
  const Safeguards& safeguards;  // As they are published.
  const kube::PodShape& pod;     // The newest one. Only its containers are advised.
  const std::vector<kube::PodPtr>& all_pods;
  const std::map<std::string, UsageStats>& usage;
  Settings settings;
  std::vector<HpaTarget> hpa_targets;
  bool is_job = false;
  AdmissionRules rules;  // With one replica's share of the quota.

  // The room of the largest node, for a pod that no node could hold.
  std::function<std::optional<kube::ResourceList>(const kube::PodShape&)> outgrown_room;
  bool larger_nodes_come = false;
  // Then what is published rests on more than `usage` does, and is not lowered.
  bool history_was_lost = false;
};

struct Proposal {
  kube::Recommendation recommendation;
  kube::Rationale rationale;
  UsageBounds bounds;
  std::map<std::string, Advice> advice;  // By container.
  std::optional<Diagnostic> limit;       // What keeps pods from the size that they need.
};

// Each container's advice, made to suit its policy, its limit, any HPA, the nodes and the quota. It is the
// one rule: the VPA, the simulator and every command get their sizes from it.
Proposal propose(const ProposalInput& input);

// What in a pod, its policy or a LimitRange keeps it from the size that it needs, and the harm that follows.
// `sized` is what the proposal makes of the pod, before any rule.
std::optional<Diagnostic> shortfall_of(const ProposalInput& input, const Proposal& proposal,
                                       const kube::PodShape& sized);

}  // namespace headroom::vpa
