#include <algorithm>
#include <cmath>

#include "base/resources.h"
#include "base/text/wording.h"
#include "insight/opportunities/opportunity.h"
#include "insight/usage_summary.h"

namespace headroom::insight {
namespace {

// A node strands a resource if it has this much of it free, while another is this full.
constexpr double kPlenty = 0.25;
constexpr double kExhausted = 0.9;

enum class Bottleneck : uint8_t { Cpu, Memory, PodSlots };

// The nodes of one pool that are held back by one thing.
struct Group {
  Capacity nodes;
  Resources stranded;
  std::string example;
};

Resources free_on(const Capacity& nodes) {
  return larger_of(nodes.allocatable - nodes.pods.requested, {});
}

// Nothing if it is not full, or is full all round.
std::optional<Bottleneck> bottleneck_of(const NodeTotals& node) {
  const double cpu = node.allocation_rate(Resource::Cpu).value_or(1);
  const double memory = node.allocation_rate(Resource::Memory).value_or(1);
  if (std::min(cpu, memory) > 1 - kPlenty) return std::nullopt;
  if (std::max(cpu, memory) >= kExhausted) return cpu > memory ? Bottleneck::Cpu : Bottleneck::Memory;
  if (node.pod_slots > 0 && node.pods.pods >= node.pod_slots) return Bottleneck::PodSlots;
  return std::nullopt;
}

// How many times over the pods that are there would fit, by CPU and memory alone.
double room_for_growth(const Capacity& nodes) {
  const double fullest = std::max(nodes.allocation_rate(Resource::Cpu).value_or(1),
                                  nodes.allocation_rate(Resource::Memory).value_or(1));
  return fullest > 0 ? std::max(1 / fullest, 1.0) : 1;
}

// What would still be free once pods like those on it had filled it.
Resources stranded_on(const NodeTotals& node, Bottleneck bottleneck) {
  Capacity filled = node;
  if (bottleneck != Bottleneck::PodSlots) filled.pods.requested = node.pods.requested * room_for_growth(node);
  return free_on(filled);
}

std::string shape_text(Resources load) {
  return load.cpu > 0 ? human(load.memory / kGibibyte / load.cpu) + " GiB a core" : "memory alone";
}

Opportunity opportunity_in(const std::string& pool, Bottleneck bottleneck, const Group& group) {
  const Capacity& nodes = group.nodes;
  Opportunity opportunity{.kind = Opportunity::Kind::StrandedCapacity,
                          .subject = {"", "NodePool", pool.empty() ? "unlabelled" : pool},
                          .amount = group.stranded};
  const std::string where =
      nodes.nodes == 1 ? "On node " + group.example
                       : fmt::format("On {}, such as {},", counted(nodes.nodes, "node"), group.example);
  if (bottleneck == Bottleneck::PodSlots) {
    const double pods_each = static_cast<double>(nodes.pods.pods) / nodes.nodes;
    opportunity.evidence = fmt::format(
        "{} every one of {:.0f} pod slots is taken, so no pod can have what is free.", where, pods_each);
    opportunity.change = "Use smaller nodes.";
    if (const double slots = std::ceil(pods_each * room_for_growth(nodes)); slots > pods_each)
      opportunity.change =
          fmt::format("Raise the kubelet's maxPods towards {:.0f}, or use smaller nodes.", slots);
    return opportunity;
  }
  const bool cpu_is_full = bottleneck == Bottleneck::Cpu;
  opportunity.evidence =
      fmt::format("{} {} of the {} is requested, so hardly a pod can have the {} that is free.", where,
                  percent(nodes.allocation_rate(cpu_is_full ? Resource::Cpu : Resource::Memory).value_or(1)),
                  cpu_is_full ? "CPU" : "memory", cpu_is_full ? "memory" : "CPU");
  opportunity.change =
      fmt::format("Right-size the pods first. Then use nodes nearer to what they request, {}; these have {}.",
                  shape_text(nodes.pods.requested), shape_text(nodes.allocatable));
  return opportunity;
}

// It may be in the middle of a drain or a restart, which nothing here can tell.
Opportunity closed_node(const std::string& name, const NodeTotals& node) {
  return {
      .kind = Opportunity::Kind::StrandedCapacity,
      .subject = {"", "Node", name},
      .amount = free_on(node),
      .proven = false,
      .evidence = fmt::format("It is cordoned or not ready, so it takes no pods. It has {}.",
                              counted(node.pods.pods, "pod")),
      .change = "Unless it is under maintenance, repair it, set spec.unschedulable to false, or remove it."};
}

}  // namespace

void review_nodes(const UsageSummary& usage_summary, std::vector<Opportunity>& found) {
  std::map<std::pair<std::string, Bottleneck>, Group> groups;
  for (const auto& [name, node] : usage_summary.nodes) {
    if (!node.schedulable) {
      found.push_back(closed_node(name, node));
    } else if (const std::optional<Bottleneck> bottleneck = bottleneck_of(node)) {
      Group& group = groups[{node.pool, *bottleneck}];
      group.nodes += node;
      group.stranded += stranded_on(node, *bottleneck);
      if (group.example.empty()) group.example = name;
    }
  }
  for (const auto& [key, group] : groups) found.push_back(opportunity_in(key.first, key.second, group));
}

}  // namespace headroom::insight
