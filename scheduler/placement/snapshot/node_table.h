#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "kube/objects/node.h"

namespace headroom::placement {

using NodeId = uint32_t;  // A row of the table.
using Nodes = std::span<const NodeId>;
using NodePtr = std::shared_ptr<const kube::Node>;

constexpr std::string_view kHostLabel = "kubernetes.io/hostname";
constexpr std::string_view kZoneLabel = "topology.kubernetes.io/zone";

// The effect of the taint that stands for memory pressure which no real taint shows yet.
constexpr std::string_view kBarsBestEffort = "NoBestEffort";

// The column that stands for the resources that could not have their own.
constexpr std::string_view kUntracked = "resources that no node has";

// One resource on every node. CPU is in millicores, and all else in whole units.
struct Column {
  std::string name;
  std::vector<int64_t> allocatable;
  std::vector<int64_t> requested;
  std::vector<int64_t> scored;  // As requested, but with a default for each missing request.

  int64_t free(NodeId node) const { return allocatable[node] - requested[node]; }
};

int64_t to_amount(std::string_view resource, kube::Quantity quantity);
kube::Quantity to_quantity(std::string_view resource, int64_t amount);
std::string amount_text(std::string_view resource, int64_t amount);

// The nodes grouped by their value of one label. Domain 0 holds those that lack it.
struct Topology {
  std::vector<uint32_t> domain_of;  // By node.
  std::vector<std::string> values;  // By domain.
  std::unordered_map<std::string, uint32_t> domains;
  bool one_node_each = true;
};

// The few different lists of taints in a cluster. They include those that a node's conditions call for.
struct TaintSets {
  std::vector<uint32_t> set_of;  // By node.
  std::vector<std::vector<kube::Taint>> sets;
};

struct ImageHolders {
  int64_t bytes = 0;
  std::vector<NodeId> nodes;
};

// The nodes, stored by column, so that one question about all of them is one pass over an array.
// A row also exists for a node that is only known from its pods.
class NodeTable {
 public:
  NodeTable();

  NodeId row_for(const std::string& name);
  void free_row(NodeId id);

  // Null takes the node away and leaves its row. False if nothing changed that placement reads.
  bool put(NodeId id, NodePtr node);

  // Changes whenever anything read from here may have, but for `requested` and `scored`.
  uint64_t generation() const { return generation_; }

  size_t rows() const { return nodes_.size(); }
  std::optional<NodeId> find(const std::string& name) const;
  bool exists(NodeId id) const { return nodes_[id] != nullptr; }
  const kube::Node& node(NodeId id) const { return *nodes_[id]; }
  const std::string& name(NodeId id) const { return names_[id]; }

  // Columns keep their addresses.
  Column& column_for(std::string_view resource);
  Column* column_for_request(std::string_view resource);  // Null if pods have named too many already.
  const Column* column(std::string_view resource) const;
  const Column& pod_slots() const { return columns_.front(); }

  const std::vector<NodeId>& all() const { return summary().all; }
  const std::vector<NodeId>& cordoned() const { return summary().cordoned; }
  const std::vector<NodeId>& avoiding_pods() const { return summary().avoiding_pods; }
  const TaintSets& taints() const { return summary().taints; }
  const ImageHolders* holders_of(std::string_view image) const;
  const Topology& topology(std::string_view key) const;

  // Each node that has the hostname label as a domain of its own, even if another has the same value.
  const Topology& hosts() const;

 private:
  struct Summary {
    std::vector<NodeId> all;
    std::vector<NodeId> cordoned;
    std::vector<NodeId> avoiding_pods;
    TaintSets taints;
  };

  const Summary& summary() const;
  Topology group_by(std::string_view key, bool merge_equals) const;
  void forget_groupings();
  void count_label_keys(const kube::Node* node, int delta);
  void index_images(NodeId id, const kube::Node* before, const kube::Node* after);

  std::vector<NodePtr> nodes_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, NodeId> ids_;
  std::vector<NodeId> free_rows_;
  std::deque<Column> columns_;
  std::unordered_map<size_t, ImageHolders> images_;
  std::map<std::string, int, std::less<>> label_keys_;  // How many nodes have each.
  int columns_for_requests_ = 0;
  uint64_t generation_ = 0;

  // Worked out when first asked for.
  mutable std::optional<Summary> summary_;
  mutable std::map<std::string, Topology, std::less<>> topologies_;
  mutable std::optional<Topology> hosts_;
};

}  // namespace headroom::placement
