#include "insight/capacity/history.h"

#include <algorithm>

#include "base/text/text.h"
#include "forecast/numbers.h"
#include "forecast/stored_format.h"
#include "insight/usage_summary.h"

namespace headroom::insight {
namespace {

// With less of it measured, use would seem to fall.
constexpr double kLeastMeasured = 0.9;

// Of the allocatable. What a node keeps for itself is much less, so more is a bad sample.
constexpr double kMostUsed = 2;

// A pool that has had no node for so long makes way for another.
constexpr Duration kEmptyNodeGroupKept = std::chrono::days(7);

constexpr history::Tier::Layout kStepLayout{
    .step = kHistoryStep, .rows = (kHistoryKept / kHistoryStep) + 1, .means = 6};
constexpr size_t kCpuRequested = 1;

// Three bytes for each step of 28 days. Most take one or two.
constexpr size_t kLargestCurve = 8192;

// One of a node group's curves, with its column in a tier and the end of the name under which it is stored.
struct Column {
  size_t index;
  Resource resource;
  Series Curves::* curve;
  std::string_view name;
};

constexpr Column kColumns[] = {{0, Resource::Cpu, &Curves::used, "cpu/used"},
                               {1, Resource::Cpu, &Curves::requested, "cpu/requested"},
                               {2, Resource::Cpu, &Curves::allocatable, "cpu/allocatable"},
                               {3, Resource::Memory, &Curves::used, "memory/used"},
                               {4, Resource::Memory, &Curves::requested, "memory/requested"},
                               {5, Resource::Memory, &Curves::allocatable, "memory/allocatable"}};

// Such as pool/general/cpu/used.
std::string stored_name(const NodeGroup& node_group, std::string_view column) {
  return fmt::format("{}/{}/{}", kNodeGroupKinds[node_group.kind], node_group.name, column);
}

std::vector<float> figures_of(const Capacity& capacity) {
  std::vector<float> row;
  for (const Resource resource : kResources) {
    const bool usable =
        capacity.used() &&
        capacity.measured_allocatable[resource] >= kLeastMeasured * capacity.allocatable[resource] &&
        capacity.measured_use[resource] <= kMostUsed * capacity.allocatable[resource];
    for (const double figure : {usable ? capacity.measured_use[resource] : forecast::kUnknown,
                                capacity.pods.requested[resource], capacity.allocatable[resource]})
      row.push_back(static_cast<float>(figure));
  }
  return row;
}

}  // namespace

std::string NodeGroup::text() const {
  return kind == Kind::Cluster ? "the cluster" : (kind == Kind::Pool ? "pool " : "zone ") + name;
}

std::vector<std::pair<NodeGroup, Capacity>> node_groups_of(const UsageSummary& usage_summary) {
  std::map<NodeGroup, Capacity> parts;
  for (const auto& [name, node] : usage_summary.nodes) {
    if (!node.pool.empty()) parts[{NodeGroup::Kind::Pool, node.pool}] += node;
    if (!node.zone.empty()) parts[{NodeGroup::Kind::Zone, node.zone}] += node;
  }
  std::vector<std::pair<NodeGroup, Capacity>> node_groups{{NodeGroup(), usage_summary.cluster}};
  std::ranges::copy_if(parts, std::back_inserter(node_groups),
                       [&](const auto& part) { return part.second.nodes < usage_summary.cluster.nodes; });
  std::ranges::stable_sort(node_groups, std::greater(),
                           [](const auto& node_group) { return node_group.second.allocatable.cpu; });
  return node_groups;
}

CapacityRecorder::CapacityRecorder(Duration finest_step)
    : recent_({.step = finest_step, .rows = 360, .means = kStepLayout.means}) {}

void CapacityRecorder::record(const UsageSummary& usage_summary) {
  now_ = usage_summary.time;
  recent_.add(now_, figures_of(usage_summary.cluster));
  for (const auto& [node_group, capacity] : node_groups_of(usage_summary)) {
    if (history::Tier* tier = room_for(node_group)) tier->add(now_, figures_of(capacity));
  }
  forget_empty_node_groups();
}

void CapacityRecorder::fill_from(const ClusterHistory& other) {
  for (const auto& [node_group, theirs] : other) {
    history::Tier* tier = room_for(node_group);
    if (tier == nullptr) continue;
    for (const auto& [column, resource, curve, name] : kColumns)
      tier->fill(column, theirs[resource].*curve, now_);
  }
  forget_empty_node_groups();
}

NodeGroupHistory CapacityRecorder::history_of(const NodeGroup& node_group, bool whole) const {
  NodeGroupHistory curves;
  if (!has(node_group)) return curves;
  const history::Tier& tier = node_groups_.at(node_group);
  for (const auto& [column, resource, curve, name] : kColumns)
    curves[resource].*curve = whole ? tier.points(column) : tier.points(column, now_ - kHistoryKept, now_);
  return curves;
}

ClusterHistory CapacityRecorder::history(bool whole) const {
  ClusterHistory all;
  for (const auto& [node_group, tier] : node_groups_) all[node_group] = history_of(node_group, whole);
  return all;
}

NodeGroupHistory CapacityRecorder::chart(Duration span) const {
  NodeGroupHistory curves;
  if (!has(NodeGroup())) return curves;
  for (const auto& [column, resource, curve, name] : kColumns)
    curves[resource].*curve = node_groups_.at(NodeGroup()).chart(recent_, column, now_ - span, now_);
  return curves;
}

history::Tier* CapacityRecorder::room_for(const NodeGroup& node_group) {
  return node_groups_.size() < kMostNodeGroups || has(node_group)
             ? &node_groups_.try_emplace(node_group, kStepLayout).first->second
             : nullptr;
}

void CapacityRecorder::forget_empty_node_groups() {
  std::erase_if(node_groups_, [&](const auto& entry) {
    return entry.first != NodeGroup() &&
           entry.second.points(kCpuRequested, now_ - kEmptyNodeGroupKept, now_).empty();
  });
}

kube::LoadHistory store_history(const ClusterHistory& history, Time now) {
  kube::LoadHistory stored{.saved = now};
  for (const auto& [node_group, curves] : history) {
    for (const auto& [column, resource, curve, name] : kColumns) {
      if (const Series& points = curves[resource].*curve; !points.empty())
        stored.series[stored_name(node_group, name)] = forecast::encode(points, kLargestCurve);
    }
  }
  return stored;
}

ClusterHistory restore_history(const kube::LoadHistory& stored) {
  ClusterHistory history;
  for (const auto& [key, bytes] : stored.series) {
    const std::vector<std::string_view> parts = split(key, '/');
    const std::optional<NodeGroup::Kind> kind = kNodeGroupKinds.find(parts.front());
    if (parts.size() != 4 || !kind) continue;
    const NodeGroup node_group{*kind, std::string(parts[1])};
    NodeGroupHistory& curves = history[node_group];
    for (const auto& [column, resource, curve, name] : kColumns) {
      if (stored_name(node_group, name) == key)
        curves[resource].*curve = forecast::decode(bytes).value_or(Series());
    }
  }
  return history;
}

}  // namespace headroom::insight
