#include "insight/usage_summary.h"

#include <algorithm>
#include <unordered_map>

#include "base/async/slices.h"
#include "kube/cluster.h"
#include "kube/objects/lending.h"
#include "kube/objects/requirements.h"
#include "metrics-adapter/usage_poller.h"

namespace headroom::insight {
namespace {

std::optional<double> ratio(double amount, double whole) {
  return whole > 0 ? std::optional(amount / whole) : std::nullopt;
}

NodeTotals node_totals(const kube::Node& node, const metrics::PolledUsage* usage) {
  NodeTotals totals;
  totals.nodes = 1;
  totals.allocatable = kube::resources_of(*node.allocatable);
  totals.lent = kube::lent_resources_of(*node.allocatable);
  if (usage != nullptr) {
    totals.measured_nodes = 1;
    totals.measured_use = usage->total();
    totals.measured_allocatable = totals.allocatable;
  }
  totals.pool = pool_of(*node.meta.labels);
  totals.zone = zone_of(*node.meta.labels);
  totals.ready = is_ready(node);
  totals.schedulable = totals.ready && !node.cordoned;
  const int64_t slots = kube::amount_or_zero(*node.allocatable, "pods").whole();
  totals.pod_slots = static_cast<int>(std::clamp<int64_t>(slots, 0, 1'000'000));
  return totals;
}

// Where a pod has pod-level requests its limits are not cached, so it is taken for Burstable.
kube::QosClass qos_of(const kube::PodShape& shape) {
  return shape.pod_requests.empty() ? kube::qos_class(shape) : kube::QosClass::Burstable;
}

// What follows from a pod's shape, for a pod that has a node.
PodTotals totals_of_shape(const kube::Pod& pod) {
  const kube::ResourceList requests = kube::effective_requests(*pod.shape, *pod.allocation);
  PodTotals totals{
      .pods = 1, .requested = kube::resources_of(requests), .borrowed = kube::lent_resources_of(requests)};
  totals.by_qos[static_cast<size_t>(qos_of(*pod.shape))] = 1;
  return totals;
}

PodTotals totals_of_pod(const kube::Pod& pod, const PodTotals& of_shape, const metrics::PolledUsage* usage) {
  if (pod.node_name.empty()) return {.pending = 1, .pending_requests = of_shape.requested};
  const bool offline = kube::is_offline(pod);
  PodTotals entry = of_shape;
  entry.offline = offline ? 1 : 0;
  entry.running = usage != nullptr || pod.phase == kube::PodPhase::Running ? 1 : 0;
  if (usage == nullptr) {
    entry.offline_unmeasured = offline ? entry.running : 0;
    return entry;
  }
  entry.measured = 1;
  entry.measured_use = usage->total();
  entry.measured_requests = of_shape.requested + of_shape.borrowed;
  if (offline) entry.offline_use = entry.measured_use;
  return entry;
}

// Adds up the nodes, then the workloads in the order of their ids, and then finishes.
class Summarizer {
 public:
  Summarizer(const metrics::UsagePoller& poller, Time now) : poller_(poller), summary_{.time = now} {}

  void add_node(const kube::Node& node) {
    auto& [name, totals] = *summary_.nodes.emplace_hint(summary_.nodes.end(), node.meta.key.name,
                                                        node_totals(node, poller_.of(node)));
    on_node_.emplace(name, &totals.pods);
  }

  void add_workload(const kube::WorkloadId& workload, const std::vector<kube::PodPtr>& pods) {
    PodTotals total;
    PodTotals of_shape;
    // Replicas share their shape, so what follows from it is worked out once.
    const kube::Pod* shaped = nullptr;
    for (const kube::PodPtr& pod : pods) {
      if (pod->finished()) continue;
      if (shaped == nullptr || &*shaped->shape != &*pod->shape || &*shaped->allocation != &*pod->allocation) {
        shaped = pod.get();
        of_shape = totals_of_shape(*pod);
      }
      const PodTotals entry = totals_of_pod(*pod, of_shape, poller_.of(*pod));
      total += entry;
      if (const auto node = on_node_.find(pod->node_name); node != on_node_.end()) *node->second += entry;
    }
    if (total.pods + total.pending == 0) return;
    summary_.workloads.emplace_hint(summary_.workloads.end(), workload, total);
    summary_.namespaces[workload.ns] += total;
    summary_.cluster.pods += total;
  }

  UsageSummary finish() {
    const PodTotals all_pods = summary_.cluster.pods;  // With those that are on no known node.
    for (const auto& [name, node] : summary_.nodes) summary_.cluster += node;
    summary_.cluster.pods = all_pods;
    return std::move(summary_);
  }

 private:
  const metrics::UsagePoller& poller_;
  UsageSummary summary_;
  std::unordered_map<std::string_view, PodTotals*> on_node_;
};

Walk walk_usage(const kube::Cluster& cluster, const metrics::UsagePoller& poller, Time now,
                const std::function<void(UsageSummary)>& use) {
  const auto sums = std::make_shared<Summarizer>(poller, now);
  const Walk nodes = walk_over(cluster.nodes.all(),
                               [sums](const auto& /*key*/, const auto& node) { sums->add_node(*node); });
  return in_sequence({nodes, cluster.by_workload.walk([sums](const auto& id, const auto& pods) {
                        sums->add_workload(id, pods);
                      }),
                      single_step([sums, use] { use(sums->finish()); })});
}

}  // namespace

std::optional<Resources> PodTotals::used() const {
  return measured == 0 && running > 0 ? std::nullopt : std::optional(measured_use);
}

PodTotals& PodTotals::operator+=(const PodTotals& other) {
  for (int PodTotals::* count : {&PodTotals::pods, &PodTotals::running, &PodTotals::measured,
                                 &PodTotals::offline, &PodTotals::offline_unmeasured, &PodTotals::pending})
    this->*count += other.*count;
  for (Resources PodTotals::* load :
       {&PodTotals::requested, &PodTotals::borrowed, &PodTotals::measured_use, &PodTotals::measured_requests,
        &PodTotals::offline_use, &PodTotals::pending_requests})
    this->*load += other.*load;
  for (size_t qos = 0; qos < by_qos.size(); ++qos) by_qos[qos] += other.by_qos[qos];
  return *this;
}

std::optional<Resources> Capacity::used() const {
  return measured_nodes == 0 ? std::nullopt : std::optional(measured_use);
}

std::optional<double> Capacity::utilisation(Resource part) const {
  return ratio(measured_use[part], measured_allocatable[part]);
}

std::optional<double> Capacity::allocation_rate(Resource part) const {
  return ratio(pods.requested[part], allocatable[part]);
}

std::optional<double> Capacity::oversold_ratio(Resource part) const {
  return ratio(pods.requested[part] + pods.borrowed[part], allocatable[part]);
}

// Nodes and pods are sampled at different moments, so the offline pods may seem to use more than the node.
std::optional<double> Capacity::colocation_efficiency(Resource part) const {
  const bool offline_unknown = pods.offline_unmeasured > 0 && pods.offline_use == Resources{};
  if (measured_nodes == 0 || offline_unknown) return std::nullopt;
  const double offline = pods.offline_use[part];
  const double idle = std::max(0.0, measured_allocatable[part] - std::max(offline, measured_use[part]));
  return ratio(offline, offline + idle);
}

Capacity& Capacity::operator+=(const NodeTotals& node) {
  nodes += node.nodes;
  measured_nodes += node.measured_nodes;
  measured_use += node.measured_use;
  measured_allocatable += node.measured_allocatable;
  pods += node.pods;
  if (!node.ready) return *this;
  lent += node.lent;
  for (const Resource part : kResources) {
    const double taken = std::min(node.pods.requested[part], node.allocatable[part]);
    allocatable[part] += node.schedulable ? node.allocatable[part] : taken;
  }
  return *this;
}

std::string zone_of(const kube::Labels& labels) {
  const auto found = labels.find(kNodeZoneLabel);
  return found == labels.end() ? "" : found->second;
}

std::string pool_of(const kube::Labels& labels) {
  for (const std::string_view name : kPoolLabels) {
    if (const auto found = labels.find(name); found != labels.end()) return found->second;
  }
  return "";
}

bool is_ready(const kube::Node& node) {
  return std::ranges::none_of(node.traits->condition_taints, [](const kube::Taint& taint) {
    return taint.key == "node.kubernetes.io/not-ready" || taint.key == "node.kubernetes.io/unreachable";
  });
}

UsageSummary summarize_usage(const kube::Cluster& cluster, const metrics::UsagePoller& poller, Time now) {
  UsageSummary usage_summary;
  run_to_end(walk_usage(cluster, poller, now, [&](UsageSummary made) { usage_summary = std::move(made); }));
  return usage_summary;
}

UsageSummaryCache::UsageSummaryCache(Loop& loop, const kube::Cluster& cluster, metrics::UsagePoller& poller)
    : loop_(loop), cluster_(cluster), poller_(poller) {
  poller.observe([this] { refresh(); });
}

// A poll that ends during the last one's work is passed over, since starting again might never finish.
void UsageSummaryCache::refresh() {
  if (refreshing_) return;
  std::vector<Walk> steps{walk_usage(cluster_, poller_, loop_.now(), [this](UsageSummary made) {
    usage_summary_ = std::make_shared<const UsageSummary>(std::move(made));
  })};
  for (const Task& observer : observers_) steps.push_back(single_step(observer));
  refreshing_ = run_in_slices(loop_, in_sequence(std::move(steps)), [this] { refreshing_.reset(); });
}

Walk UsageSummaryCache::prepare() {
  return deferred([this] {
    if (usage_summary_) return in_sequence({});
    return walk_usage(cluster_, poller_, loop_.now(), [this](UsageSummary made) {
      if (!usage_summary_) usage_summary_ = std::make_shared<const UsageSummary>(std::move(made));
    });
  });
}

std::shared_ptr<const UsageSummary> UsageSummaryCache::usage_summary() {
  if (!usage_summary_) run_to_end(prepare());
  return usage_summary_;
}

}  // namespace headroom::insight
