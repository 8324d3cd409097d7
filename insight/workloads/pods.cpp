#include "insight/workloads/pods.h"

#include <algorithm>
#include <map>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "insight/usage_summary.h"
#include "insight/workloads/commands.h"
#include "insight/workloads/wording.h"
#include "kube/cluster.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"
#include "scheduler/placement/explanation.h"
#include "scheduler/placement/fit.h"

namespace headroom::insight {
namespace {

using Cause = kube::ContainerFailure::Cause;
using Kind = Trouble::Kind;
using Vpa = kube::VerticalAutoscaler;
using kube::ContainerFailure;

constexpr Duration kLongestCreation = 2min;
constexpr Duration kLongestStartup = 10min;   // As a Deployment's progress deadline.
constexpr Duration kCrashRemembered = 10min;  // The kubelet forgets its back-off after as long.
constexpr Duration kOomRemembered = 2h;
constexpr int32_t kTerminated = 143;  // By SIGTERM, as in a resize that restarts.
constexpr Duration kLongestWaitForScheduler = 30s;
constexpr size_t kMostRemedies = 3;  // Each judges every node.

// The pods that share one kind of trouble. The first speaks for all.
struct Group {
  int64_t count = 0;
  Trouble first;
};

std::string about(std::string_view verb, const kube::Pod& pod, std::string_view arguments = "") {
  return kubectl(verb, kube::WorkloadId{pod.meta.key.ns, "pod", pod.meta.key.name}, arguments);
}

const kube::Container* container_named(const kube::PodShape& shape, const std::string& name) {
  for (const auto* containers : {&shape.containers, &shape.init_containers}) {
    const auto found = std::ranges::find(*containers, name, &kube::Container::name);
    if (found != containers->end()) return &*found;
  }
  return nullptr;
}

// Nothing if a VPA will raise the memory by itself, and the container runs meanwhile.
std::optional<Trouble> oom_trouble(const kube::Pod& pod, const ContainerFailure& failure, const Vpa* vpa,
                                   Time now) {
  const kube::Container* container = container_named(*pod.shape, failure.container);
  if (container == nullptr || (!failure.down && now - failure.ended > kOomRemembered)) return std::nullopt;
  const std::optional<kube::Quantity> limit = kube::amount_of(container->limits, "memory");
  const std::string_view field = limit ? "limit" : "request";
  Trouble trouble{Kind::OutOfMemory, "",
                  fmt::format("{} of {} was OOM-killed{} {}", failure.container, pod.meta.key.name,
                              limit ? " at a limit of " + kube::human_amount("memory", *limit) : "",
                              relative_text(failure.ended, now)),
                  failure.ended, fmt::format("raise the memory {} of {}", field, failure.container)};
  if (vpa == nullptr || vpa->spec.mode == kube::UpdateMode::Off) return trouble;
  const kube::ContainerPolicy& policy = vpa->spec.policy_for(failure.container);
  if (!policy.resources.contains("memory") || (limit && policy.requests_only)) return trouble;
  trouble.object = "vpa/" + vpa->meta.key.name;
  const std::optional<kube::Quantity> most = kube::amount_of(policy.max, "memory");
  if (most && kube::amount_of(container->requests, "memory") >= most) {
    trouble.remedy = fmt::format("raise maxAllowed of {}, which holds the memory of {} to {}", trouble.object,
                                 failure.container, kube::human_amount("memory", *most));
    return trouble;
  }
  trouble.remedy =
      fmt::format("wait for {} to raise its memory, or raise the {} yourself", trouble.object, field);
  return failure.down || now - failure.ended <= kCrashRemembered ? std::optional(trouble) : std::nullopt;
}

std::optional<Trouble> failure_trouble(const kube::Pod& pod, const ContainerFailure& failure, Time now) {
  const std::string which = fmt::format("{} of {}", failure.container, pod.meta.key.name);
  if (failure.cause != Cause::Exit) {
    const bool of_image = failure.cause == Cause::Image;
    return Trouble{
        Kind::PodsFailing,
        "",
        fmt::format("{} cannot {} ({})", which, of_image ? "get its image" : "be set up", failure.reason),
        pod.meta.created,
        of_image ? "check the image's name and the pull secret; the pod's events have the registry's answer"
                 : "check the ConfigMaps, Secrets and command that it names; the pod's events tell which",
        {about("describe", pod)}};
  }
  const bool crashed_lately =
      failure.exit_code != 0 && failure.exit_code != kTerminated && now - failure.ended <= kCrashRemembered;
  if (failure.restarts == 0 || (!failure.down && !crashed_lately)) return std::nullopt;
  return Trouble{Kind::PodsFailing,
                 "",
                 fmt::format("{} exited with code {}, and has had {}", which, failure.exit_code,
                             counted(failure.restarts, "restart")),
                 pod.ready_changed == Time() ? pod.meta.created : pod.ready_changed,
                 "find the cause in the log of its last run",
                 {about("logs", pod, fmt::format("-c {} --previous", shell_word(failure.container)))}};
}

// The gravest that one pod has.
std::optional<Trouble> trouble_of(const kube::Pod& pod, const Vpa* vpa, const ClusterFacts& cluster_facts) {
  if (pod.node_name.empty()) return std::nullopt;
  const Time changed = std::max(pod.meta.created, pod.ready_changed);
  // A node that is joining is not ready either, and already has the pods of DaemonSets.
  const bool may_be_joining = pod.meta.controller->kind == kube::kDaemonSets.kind &&
                              cluster_facts.now - pod.meta.created <= kLongestStartup;
  if (cluster_facts.down_nodes.contains(pod.node_name) && !may_be_joining) {
    return Trouble{Kind::NodeDown,
                   "",
                   fmt::format("{} is on {}", pod.meta.key.name, pod.node_name),
                   changed,
                   "repair the node, or delete it if its machine is gone, so that its pods are replaced",
                   {kubectl("describe", kube::WorkloadId{"", "node", pod.node_name}, "")}};
  }
  if (pod.meta.deleting) return std::nullopt;
  std::optional<Trouble> gravest;
  for (const ContainerFailure& failure : pod.trouble().failures) {
    std::optional<Trouble> found = failure.cause == Cause::OutOfMemory
                                       ? oom_trouble(pod, failure, vpa, cluster_facts.now)
                                       : failure_trouble(pod, failure, cluster_facts.now);
    if (found && (!gravest || found->kind < gravest->kind)) gravest = std::move(found);
  }
  if (gravest) return gravest;
  // A Job's pod is unready as soon as one of its containers has finished.
  const bool is_unready =
      pod.phase == kube::PodPhase::Pending ||
      (pod.ready == kube::Readiness::False && pod.meta.controller->kind != kube::kJobs.kind);
  if (!is_unready || cluster_facts.now - changed <= kLongestStartup) return std::nullopt;
  return Trouble{Kind::PodsNotReady,
                 "",
                 fmt::format("{} was last ready, or made, {}", pod.meta.key.name,
                             relative_text(changed, cluster_facts.now)),
                 changed,
                 "see in the pod's events which probe, volume or init container it waits for",
                 {about("describe", pod)}};
}

std::string_view predicate_of(Kind kind, bool one) {
  if (kind == Kind::NodeDown)
    return one ? "is on a node that is not ready" : "are on nodes that are not ready";
  if (kind == Kind::OutOfMemory) return one ? "runs out of memory" : "run out of memory";
  if (kind == Kind::PodsFailing) return one ? "is failing" : "are failing";
  return one ? "is not ready" : "are not ready";
}

std::string reason_of(const kube::Pod& pod) {
  if (const auto& gates = pod.shape->constraints.gates; !gates.empty())
    return "no scheduler will try before the scheduling gates are removed: " + join(gates, ", ");
  if (pod.unscheduled && !pod.unscheduled->message.empty()) return pod.unscheduled->message;
  return fmt::format("the scheduler {} has not tried yet", quote(pod.shape->scheduler_name));
}

std::string remedy_for(placement::Planner& planner, const kube::PodPtr& pod) {
  const placement::Explanation explanation =
      placement::explain(planner, pod, placement::Visibility::Namespace);
  if (!explanation.chosen.empty()) return fmt::format("none, since it fits on {} now", explanation.chosen);
  if (explanation.nodes.empty()) return explanation.remedy;
  const placement::NodeVerdict& closest = explanation.nodes.front();
  return fmt::format("for {}, {}", closest.node, join(closest.changes, "; "));
}

// Nothing while they may just be on their way to a node.
std::optional<Trouble> pending_trouble(const kube::WorkloadId& workload, const Pods& pods, Time now) {
  Pods waiting;
  std::ranges::copy_if(pods, std::back_inserter(waiting), [&](const kube::PodPtr& pod) {
    return is_pending(*pod) && (pod->unscheduled || now - pod->meta.created >= kLongestWaitForScheduler);
  });
  if (waiting.empty()) return std::nullopt;
  const PendingPods oldest = pending_among(workload, waiting).front();
  return Trouble{Kind::PodsPending, "",
                 fmt::format("{} pending: {}", counted(std::ssize(waiting), "pod"), oldest.reason),
                 oldest.since};
}

// Whether it has a pod that is shutting down, on a node that can see that through.
bool is_stopping_pods(const kube::WorkloadId& id, const ClusterFacts& cluster_facts) {
  return std::ranges::any_of(cluster_facts.cluster.by_workload.pods_of(id), [&](const kube::PodPtr& pod) {
    return pod->meta.deleting && !pod->finished() && !cluster_facts.down_nodes.contains(pod->node_name);
  });
}

}  // namespace

Pods present_among(Pods pods) {
  std::erase_if(pods, [](const kube::PodPtr& pod) {
    return pod->finished() || (pod->meta.deleting && pod->meta.controller->kind != kube::kStatefulSets.kind);
  });
  return pods;
}

bool is_pending(const kube::Pod& pod) {
  return pod.node_name.empty() && pod.phase == kube::PodPhase::Pending && !pod.meta.deleting;
}

std::vector<PendingPods> pending_among(const kube::WorkloadId& workload, Pods pods,
                                       placement::Planner* planner) {
  std::erase_if(pods, [](const kube::PodPtr& pod) { return !is_pending(*pod); });
  std::ranges::sort(pods, {},
                    [](const kube::PodPtr& pod) { return std::tie(pod->meta.created, pod->meta.key); });
  std::vector<PendingPods> groups;
  std::map<std::string, size_t> by_reason;
  for (const kube::PodPtr& pod : pods) {
    const auto [entry, is_new] = by_reason.try_emplace(reason_of(*pod), groups.size());
    if (is_new) {
      const bool gets_remedy = planner != nullptr && pod->unscheduled &&
                               pod->shape->constraints.gates.empty() && groups.size() < kMostRemedies;
      groups.push_back(
          {workload, {}, pod->meta.created, entry->first, gets_remedy ? remedy_for(*planner, pod) : ""});
    }
    groups[entry->second].pods.push_back(pod->meta.key.name);
  }
  return groups;
}

ClusterFacts::ClusterFacts(const kube::Cluster& its_cluster, Time its_now)
    : cluster(its_cluster), now(its_now) {
  for (const auto& [key, node] : cluster.nodes.all()) {
    if (!is_ready(*node)) down_nodes.insert(key.name);
  }
}

std::vector<Trouble> pod_troubles(const kube::WorkloadId& id, const Pods& pods, const Vpa* vpa,
                                  const ClusterFacts& cluster_facts) {
  std::map<Kind, Group> groups;
  for (const kube::PodPtr& pod : pods) {
    std::optional<Trouble> trouble = trouble_of(*pod, vpa, cluster_facts);
    if (!trouble) continue;
    Group& group = groups[trouble->kind];
    if (group.count++ == 0 || trouble->since < group.first.since) group.first = std::move(*trouble);
  }
  std::vector<Trouble> troubles;
  for (auto& [kind, group] : groups) {
    Trouble& trouble = troubles.emplace_back(std::move(group.first));
    trouble.message = fmt::format("{} {}: {}", counted(group.count, "pod"),
                                  predicate_of(kind, group.count == 1), trouble.message);
  }
  if (std::optional<Trouble> pending = pending_trouble(id, pods, cluster_facts.now))
    troubles.push_back(std::move(*pending));
  return troubles;
}

std::optional<Trouble> missing_pods_trouble(const kube::WorkloadId& id, const Pods& pods,
                                            const PodCounts& count, const ClusterFacts& cluster_facts) {
  // Its status lags behind its pods.
  const int64_t existing = std::max<int64_t>(count.existing, std::ssize(pods));
  if (existing >= count.wanted && count.refusal == nullptr) return std::nullopt;
  // A Deployment with the strategy Recreate makes no new pod until the old ones are gone.
  if (pods.empty() && count.refusal == nullptr && is_stopping_pods(id, cluster_facts)) return std::nullopt;
  const std::string has = existing < count.wanted ? fmt::format("it has {} of the {} that it asked for",
                                                                existing, counted(count.wanted, "pod"))
                                                  : "it cannot create new pods";
  const auto newest =
      std::ranges::max_element(pods, {}, [](const kube::PodPtr& pod) { return pod->meta.created; });
  const Time grown = newest == pods.end() ? count.since : std::max(count.since, (*newest)->meta.created);
  const Time since = count.refusal == nullptr ? grown : count.refusal->since;
  if (const auto room =
          newest == pods.end() ? std::nullopt : placement::quota_room(cluster_facts.cluster, **newest);
      room && room->pods == 0)
    return quota_trouble(id.ns, "", fmt::format("{}; more would exceed {}", has, room->text), since);
  Trouble trouble{
      Kind::PodsNotCreated,         "", has, since, "see in its events why its controller creates no more",
      {kubectl("describe", id, "")}};
  if (count.refusal != nullptr) {
    trouble.message += ": " + count.refusal->message.str();
    trouble.remedy = "change the quota, policy or webhook that refuses them, or the pod template";
    return trouble;
  }
  // A StatefulSet creates the next pod only once the last is ready.
  const bool waits = !std::ranges::all_of(pods, [](const kube::PodPtr& pod) { return pod->serving(); });
  return waits || cluster_facts.now - grown <= kLongestCreation ? std::nullopt : std::optional(trouble);
}

Trouble quota_trouble(const std::string& ns, std::string object, std::string message, Time since) {
  return {Kind::OverQuota,
          std::move(object),
          std::move(message),
          since,
          "raise the quota, or lower what the namespace's pods request; more nodes would not help",
          {"kubectl describe resourcequota -n " + shell_word(ns)}};
}

}  // namespace headroom::insight
