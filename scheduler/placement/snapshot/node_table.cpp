#include "scheduler/placement/snapshot/node_table.h"

#include <algorithm>

#include "kube/objects/requirements.h"

namespace headroom::placement {
namespace {

constexpr int64_t kLargestAmount = int64_t{1} << 50U;  // Leaves room to sum amounts, and to take percentages.

bool same_taints(const kube::Node& a, const kube::Node& b) {
  return a.taints == b.taints && a.cordoned == b.cordoned &&
         a.traits->condition_taints == b.traits->condition_taints &&
         a.traits->avoided_controllers == b.traits->avoided_controllers;
}

}  // namespace

int64_t to_amount(std::string_view resource, kube::Quantity quantity) {
  return std::clamp<int64_t>(resource == "cpu" ? quantity.milli() : quantity.whole(), 0, kLargestAmount);
}

kube::Quantity to_quantity(std::string_view resource, int64_t amount) {
  return kube::Quantity::from_milli(std::clamp<int64_t>(amount, 0, kLargestAmount) *
                                    (resource == "cpu" ? 1 : 1000));
}

std::string amount_text(std::string_view resource, int64_t amount) {
  const kube::Quantity quantity = to_quantity(resource, amount);
  return kube::is_in_bytes(resource) ? quantity.binary_text() : quantity.text();
}

NodeTable::NodeTable() {
  column_for("pods");
}

NodeId NodeTable::row_for(const std::string& name) {
  if (const std::optional<NodeId> known = find(name)) return *known;
  if (free_rows_.empty()) {
    free_rows_.push_back(static_cast<NodeId>(rows()));
    nodes_.emplace_back();
    names_.emplace_back();
    for (Column& column : columns_) {
      for (auto* amounts : {&column.allocatable, &column.requested, &column.scored}) amounts->push_back(0);
    }
    forget_groupings();
  }
  const NodeId id = free_rows_.back();
  free_rows_.pop_back();
  names_[id] = name;
  return ids_[name] = id;
}

void NodeTable::free_row(NodeId id) {
  if (ids_.erase(std::exchange(names_[id], "")) > 0) free_rows_.push_back(id);
}

bool NodeTable::put(NodeId id, NodePtr node) {
  const NodePtr before = std::exchange(nodes_[id], std::move(node));
  const kube::Node* after = nodes_[id].get();
  if (!before || after == nullptr || before->meta.labels != after->meta.labels) {
    count_label_keys(after, 1);
    count_label_keys(before.get(), -1);
    forget_groupings();
  } else if (!same_taints(*before, *after)) {
    summary_.reset();
  } else if (before->allocatable == after->allocatable && before->traits == after->traits) {
    return false;
  }
  ++generation_;
  for (Column& column : columns_) column.allocatable[id] = 0;
  index_images(id, before.get(), after);
  if (after == nullptr) return true;
  for (const auto& [resource, amount] : *after->allocatable)
    column_for(resource).allocatable[id] = to_amount(resource, amount);
  return true;
}

void NodeTable::forget_groupings() {
  ++generation_;
  summary_.reset();
  topologies_.clear();
  hosts_.reset();
}

void NodeTable::count_label_keys(const kube::Node* node, int delta) {
  if (node == nullptr) return;
  for (const auto& [key, value] : *node->meta.labels) {
    if ((label_keys_[key] += delta) == 0) label_keys_.erase(key);
  }
}

void NodeTable::index_images(NodeId id, const kube::Node* before, const kube::Node* after) {
  const auto images_of = [](const kube::Node* node) {
    return node == nullptr ? std::span<const kube::NodeImage>() : std::span(node->traits->images);
  };
  std::vector<kube::NodeImage> gone;
  std::vector<kube::NodeImage> fresh;
  std::ranges::set_difference(images_of(before), images_of(after), std::back_inserter(gone));
  std::ranges::set_difference(images_of(after), images_of(before), std::back_inserter(fresh));
  for (const kube::NodeImage& image : gone) {
    std::vector<NodeId>& holders = images_.at(image.name_hash).nodes;
    holders.erase(std::ranges::find(holders, id));
    if (holders.empty()) images_.erase(image.name_hash);
  }
  for (const kube::NodeImage& image : fresh)
    images_.try_emplace(image.name_hash, ImageHolders{image.bytes}).first->second.nodes.push_back(id);
}

std::optional<NodeId> NodeTable::find(const std::string& name) const {
  const auto found = ids_.find(name);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

Column& NodeTable::column_for(std::string_view resource) {
  const auto found = std::ranges::find(columns_, resource, &Column::name);
  if (found != columns_.end()) return *found;
  const std::vector<int64_t> zeros(rows());
  return columns_.emplace_back(Column{std::string(resource), zeros, zeros, zeros});
}

// A column is large and stays for good, and a pod may name any resource, though no node has it.
Column* NodeTable::column_for_request(std::string_view resource) {
  constexpr int kMost = 100;
  if (column(resource) == nullptr && resource != "cpu" && resource != "memory") {
    if (columns_for_requests_ == kMost) return nullptr;
    ++columns_for_requests_;
  }
  return &column_for(resource);
}

const Column* NodeTable::column(std::string_view resource) const {
  const auto found = std::ranges::find(columns_, resource, &Column::name);
  return found == columns_.end() ? nullptr : &*found;
}

const ImageHolders* NodeTable::holders_of(std::string_view image) const {
  const auto found = images_.find(std::hash<std::string_view>()(image));
  return found == images_.end() ? nullptr : &found->second;
}

const NodeTable::Summary& NodeTable::summary() const {
  if (summary_) return *summary_;
  Summary& made = summary_.emplace(Summary{.taints = {std::vector<uint32_t>(rows()), {{}}}});
  std::map<std::vector<kube::Taint>, uint32_t> sets{{{}, 0}};
  for (NodeId id = 0; id < rows(); ++id) {
    if (!exists(id)) continue;
    const kube::Node& one = node(id);
    made.all.push_back(id);
    if (one.cordoned) made.cordoned.push_back(id);
    if (!one.traits->avoided_controllers.empty()) made.avoiding_pods.push_back(id);
    std::vector<kube::Taint> taints = one.taints;
    for (kube::Taint implied : one.traits->condition_taints) {
      if (std::ranges::count(taints, implied) > 0) continue;
      if (implied.key.ends_with("/memory-pressure")) implied.effect = kBarsBestEffort;
      taints.push_back(std::move(implied));
    }
    const auto [set, is_new] = sets.try_emplace(taints, static_cast<uint32_t>(sets.size()));
    if (is_new) made.taints.sets.push_back(std::move(taints));
    made.taints.set_of[id] = set->second;
  }
  return made;
}

Topology NodeTable::group_by(std::string_view key, bool merge_equals) const {
  Topology made{std::vector<uint32_t>(rows()), {""}};
  for (const NodeId id : all()) {
    const kube::Labels& labels = *node(id).meta.labels;
    const auto label = labels.find(key);
    if (label == labels.end()) continue;
    const auto next = static_cast<uint32_t>(made.values.size());
    made.domain_of[id] = merge_equals ? made.domains.try_emplace(label->second, next).first->second : next;
    if (made.domain_of[id] == next) {
      made.values.push_back(label->second);
    } else {
      made.one_node_each = false;
    }
  }
  return made;
}

const Topology& NodeTable::topology(std::string_view key) const {
  if (!label_keys_.contains(key)) key = "";  // Pods may name any number of those, so they share one.
  const auto found = topologies_.find(key);
  return found != topologies_.end() ? found->second
                                    : topologies_.emplace(key, group_by(key, true)).first->second;
}

const Topology& NodeTable::hosts() const {
  if (const Topology& by_label = topology(kHostLabel); by_label.one_node_each) return by_label;
  return hosts_ ? *hosts_ : hosts_.emplace(group_by(kHostLabel, false));
}

}  // namespace headroom::placement
