#include "scheduler/placement/fit.h"

#include <algorithm>
#include <limits>
#include <set>

#include "base/check.h"
#include "base/text/text.h"
#include "scheduler/placement/evaluation/evaluation.h"
#include "scheduler/placement/snapshot/snapshot.h"

namespace headroom::placement {
namespace {

constexpr std::string_view kInsufficient = "Insufficient ";
constexpr size_t kMostZonesNamed = 3;

kube::Pod unplaced(const kube::Pod& pod) {
  kube::Pod fresh{.meta = pod.meta, .shape = pod.shape, .volumes = pod.volumes};
  fresh.meta.deleting = false;
  fresh.meta.created = {};  // The question is whether it fits at all, and not whether it must wait its turn.
  return fresh;
}

bool stays_with_its_node(const kube::Pod& pod) {
  return pod.meta.controller->kind == "DaemonSet" || pod.meta.controller->kind == "Node";
}

template <class Amount>
kube::ResourceList list_by_request(const PodClass& pod_class, Amount amount_of) {
  kube::ResourceList list;
  for (const ResourceRequest& request : pod_class.requests) {
    const std::string& name = request.column->name;
    if (name != "pods") list[name] = to_quantity(name, amount_of(request));
  }
  return list;
}

// Completes "the rest ...".
std::string in_plain_words(std::string_view reason, std::string_view plugin) {
  if (reason.starts_with(kInsufficient)) return fmt::format("lack {}", reason.substr(kInsufficient.size()));
  static const std::map<std::string_view, std::string_view> wordings{
      {"NodeResourcesFit", "lack pod slots"},
      {"LoadAware", "find the nodes too busy"},
      {"NodePorts", "lack free host ports"},
      {"NodeVolumeLimits", "lack volume attachments"},
      {"NodeUnschedulable", "are kept out by cordons"},
      {"TaintToleration", "are kept out by taints"},
      {"NodeAffinity", "match no node's labels"},
      {"PodTopologySpread", "are kept out by topology spread"},
      {"InterPodAffinity", "are kept out by pod affinity or anti-affinity"}};
  const auto found = wordings.find(plugin);
  return found == wordings.end() ? fmt::format("find that {}", reason) : std::string(found->second);
}

std::string zones_of(const NodeTable& table, const std::vector<NodeId>& nodes) {
  const Topology& zones = table.topology(kZoneLabel);
  std::set<std::string> names;
  for (const NodeId node : nodes) names.insert(zones.values[zones.domain_of[node]]);
  if (names.contains("") || names.size() == zones.domains.size() || names.size() > kMostZonesNamed) return "";
  return fmt::format(" in zone{} {}", names.size() == 1 ? "" : "s", join({names.begin(), names.end()}, ", "));
}

struct Shortage {
  std::string text;
  bool of_room = false;  // Another node like the closest would help.
};

// The commonest complaint of the nodes that come closest. Closest are those that only lack room, since more
// room there is what would help; then those that other pods rule out; and last those that never could.
Shortage shortage_of(Evaluation& evaluation) {
  const NodeTable& table = evaluation.candidate().nodes();
  if (table.all().empty()) return {"have no node to go to"};
  if (!evaluation.rejection().empty()) return {"cannot be placed: " + evaluation.rejection()};
  std::map<int, std::map<std::string, std::vector<NodeId>>> by_distance;
  std::set<std::string> of_room;
  Refusal refusal;
  for (const NodeId node : table.all()) {
    const Evaluation::NamedFilter* refuser = evaluation.first_to_refuse(node, &refusal);
    if (refuser == nullptr) continue;
    int distance = 0;
    for (const auto& [plugin, rule] : evaluation.filters()) {
      if (rule->reach() == Reach::PodsOnTheNode || rule->passes(node)) continue;
      distance = std::max(distance, rule->reach() == Reach::Nothing ? 2 : 1);
    }
    for (const std::string_view reason : refusal.reasons) {
      const std::string complaint = in_plain_words(reason, refuser->plugin->name);
      by_distance[distance][complaint].push_back(node);
      if (refuser->plugin->name == "NodeResourcesFit") of_room.insert(complaint);
    }
  }
  const auto& [distance, complaints] = *by_distance.begin();
  const auto commonest =
      std::ranges::max_element(complaints, {}, [](const auto& one) { return one.second.size(); });
  return {commonest->first + (distance == 0 ? zones_of(table, commonest->second) : ""),
          of_room.contains(commonest->first)};
}

std::string_view resource_of(std::string_view bound) {
  for (const std::string_view prefix : {"requests.", "limits."}) {
    if (bound.starts_with(prefix)) return bound.substr(prefix.size());
  }
  return bound;
}

}  // namespace

Fit fit_replacement(Planner& planner, const kube::Pod& pod) {
  Snapshot& snapshot = planner.snapshot();
  Trial trial(snapshot);
  trial.remove_pod(pod.meta.key);
  Evaluation& evaluation = planner.evaluate(std::make_shared<kube::Pod>(unplaced(pod)), pod.meta.uid);
  const std::optional<NodeId> best = evaluation.best();
  return best ? Fit{snapshot.nodes().name(*best)} : Fit{"", evaluation.diagnosis().message};
}

kube::ResourceList room_in_place(Planner& planner, const kube::Pod& pod) {
  const Snapshot& snapshot = planner.snapshot();
  const std::optional<NodeId> home = snapshot.node_of(pod.meta.key);
  if (!home || !snapshot.nodes().exists(*home)) return {};
  return list_by_request(*snapshot.find(pod.meta.key)->pod_class, [&](const ResourceRequest& request) {
    return request.column->free(*home) + request.amount;
  });
}

Ceiling ceiling_for(Planner& planner, const kube::Pod& pod) {
  const Snapshot& snapshot = planner.snapshot();
  const Evaluation& evaluation = planner.evaluate(std::make_shared<kube::Pod>(unplaced(pod)), pod.meta.uid);
  const PodClass& pod_class = *evaluation.candidate().pod_class;
  std::vector<NodeId> allowed =
      evaluation.rejection().empty() ? snapshot.nodes().all() : std::vector<NodeId>();
  for (const auto& [plugin, rule] : evaluation.filters()) {
    if (rule->reach() == Reach::Nothing) rule->keep_passing(allowed);
  }
  const auto room = [&](NodeId node, const ResourceRequest& request) {
    int64_t amount = request.column->allocatable[node];
    for (const auto& [other, its_pod_class] : snapshot.pod_infos(node)) {
      if (stays_with_its_node(*other) && other->meta.controller != pod.meta.controller)
        amount -= its_pod_class->request_of(request.column).amount;
    }
    return amount;
  };
  // How many times over the node holds the pod's scarcest resource. Too few pod slots rule it out.
  const auto times_over = [&](NodeId node, auto amount_of) {
    double least = std::numeric_limits<double>::max();
    for (const ResourceRequest& request : pod_class.requests) {
      const double times =
          static_cast<double>(amount_of(node, request)) / static_cast<double>(request.amount);
      if (request.amount > 0 && (request.column != &snapshot.nodes().pod_slots() || times < 1))
        least = std::min(least, times);
    }
    return least;
  };
  const auto whole = [](NodeId node, const ResourceRequest& request) {
    return request.column->allocatable[node];
  };
  std::optional<NodeId> closest;
  double most = 0;
  for (const NodeId node : allowed) {
    if (closest && times_over(node, whole) <= most) continue;
    if (const double times = times_over(node, room); !closest || times > most) {
      closest = node;
      most = times;
    }
  }
  if (!closest) return {};
  return {most >= 1, list_by_request(
                         pod_class, [&](const ResourceRequest& request) { return room(*closest, request); })};
}

kube::PodPtr next_replica(const kube::Pod& example) {
  kube::Pod replica = unplaced(example);
  kube::PodVolumes volumes = *example.volumes;
  std::erase_if(volumes.claims, [&](const kube::ClaimUse& claim) {
    return claim.ephemeral || claim.name.ends_with("-" + example.meta.key.name);
  });
  replica.volumes = std::move(volumes);
  return std::make_shared<kube::Pod>(std::move(replica));
}

NewReplicas unplaced_replicas(Planner& planner, const std::vector<kube::PodPtr>& pods,
                              const kube::Selector& selector, int32_t desired) {
  const auto is_bound = [&](const kube::PodPtr& pod) { return pod->active() && !pod->node_name.empty(); };
  if (std::ranges::count_if(pods, is_bound) >= desired) return {};
  if (pods.empty() || planner.cluster().nodes.all().empty()) return {.count = desired};

  // The snapshot also has those whose bind is on its way.
  const auto is_placed = [&](const kube::PodPtr& pod) {
    return pod->active() && planner.snapshot().node_of(pod->meta.key);
  };
  const auto placed = static_cast<int>(std::ranges::count_if(pods, is_placed));
  const int count = std::max(desired - placed, 0);
  return {kube::newest_of(pods), count, selector,
          std::min(static_cast<int>(std::ranges::count_if(pods, &kube::Pod::active)) - placed, count)};
}

ReplicaPlan plan_replicas(Planner& planner, const NewReplicas& replicas, int most) {
  CHECK(replicas.example != nullptr);
  const std::string owner = replicas.owner();
  Snapshot& snapshot = planner.snapshot();
  const PodInfo replica = snapshot.pod_info_for(next_replica(*replicas.example));
  ReplicaPlan batch;
  Trial trial(snapshot);
  int allowed = replicas.count;
  const std::optional<QuotaRoom> quota = quota_room(planner.cluster(), *replicas.example);
  if (quota && quota->pods < replicas.count - replicas.created) {
    allowed = replicas.created + static_cast<int>(quota->pods);
    batch.quota = quota->quota;
    batch.shortage = "would exceed " + quota->text;
  }
  while (std::ssize(batch.nodes) < allowed) {
    if (std::ssize(batch.nodes) == most) return {std::move(batch.nodes)};
    Evaluation& evaluation = planner.evaluate(replica.pod, owner);
    const std::optional<NodeId> best = evaluation.best();
    if (!best) {
      Shortage shortage = shortage_of(evaluation);
      batch.quota.clear();
      batch.shortage = std::move(shortage.text);
      batch.lacking_room = shortage.of_room ? allowed - static_cast<int>(batch.nodes.size()) : 0;
      batch.why_not = evaluation.diagnosis().message;
      break;
    }
    trial.add_replica(replica, *best);
    batch.nodes.push_back(snapshot.nodes().name(*best));
  }
  return batch;
}

std::optional<QuotaRoom> quota_room(const kube::Cluster& cluster, const kube::Pod& example) {
  std::optional<QuotaRoom> tightest;
  for (const auto& quota : cluster.quotas.all_in(example.meta.key.ns)) {
    const std::optional<kube::Allowance> allowance = allowance_of(*quota, *example.shape);
    if (!allowance || (tightest && tightest->pods <= allowance->pods)) continue;
    const std::string& bound = allowance->bound;
    tightest = {allowance->pods, quota->meta.key.name,
                fmt::format("the ResourceQuota {}, which limits {} to {}", quota->meta.key.name, bound,
                            kube::human_amount(resource_of(bound), quota->hard.at(bound)))};
  }
  return tightest;
}

}  // namespace headroom::placement
