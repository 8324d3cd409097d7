#include "scheduler/placement/snapshot/pod_classes.h"

#include <algorithm>

namespace headroom::placement {
namespace {

using kube::Requirement;
using Tags = std::vector<size_t>;

enum class Topic : uint8_t { Label, WantedLabel, WantsAnyLabel, Port, Disk, Claim };

size_t tag(Topic topic, std::string_view first = "", std::string_view second = "") {
  const std::hash<std::string_view> hash;
  return (((hash(first) * 31) + hash(second)) * 8) + static_cast<size_t>(topic);
}

template <class T>
void remove_repeats(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

// Swaps with the last. What was added last tends to go first, so the search starts there.
template <class T>
void remove_one(std::vector<T>& values, T value) {
  *std::find(values.rbegin(), values.rend(), value) = values.back();
  values.pop_back();
}

void add_label_tags(Topic topic, const kube::Labels& labels, Tags& tags) {
  for (const auto& [key, value] : labels) tags.push_back(tag(topic, key, value));
}

void add_value_tags(Topic topic, const Requirement& requirement, Tags& tags) {
  for (const std::string& value : requirement.values) tags.push_back(tag(topic, requirement.key, value));
}

void add_term_tags(const std::vector<kube::PodAffinityTerm>& terms, Tags& tags) {
  for (const kube::PodAffinityTerm& term : terms) {
    if (!term.pods) continue;
    const auto& requirements = term.pods->requirements();
    const auto listing = std::ranges::find(requirements, Requirement::Operator::In, &Requirement::op);
    if (listing == requirements.end()) {
      tags.push_back(tag(Topic::WantsAnyLabel));
    } else {
      add_value_tags(Topic::WantedLabel, *listing, tags);
    }
  }
}

Tags port_and_volume_tags(const PodClass& pod_class) {
  Tags tags;
  for (const kube::HostPort& port : pod_class.constraints().host_ports)
    tags.push_back(tag(Topic::Port, std::to_string(port.number)));
  for (const kube::Disk& disk : pod_class.volumes->disks) tags.push_back(tag(Topic::Disk, disk.id));
  for (const kube::ClaimUse& claim : pod_class.volumes->claims) {
    if (!claim.ephemeral) tags.push_back(tag(Topic::Claim, pod_class.ns, claim.name));
  }
  return tags;
}

Tags tags_of(const PodClass& pod_class) {
  Tags tags = port_and_volume_tags(pod_class);
  add_label_tags(Topic::Label, *pod_class.labels, tags);
  for (const auto* affinity :
       {&pod_class.constraints().pod_affinity, &pod_class.constraints().pod_anti_affinity}) {
    add_term_tags(affinity->required, tags);
    add_term_tags(affinity->preferred, tags);
  }
  remove_repeats(tags);
  return tags;
}

std::vector<ResourceRequest> requests_of(const kube::Pod& pod, NodeTable& nodes) {
  static const kube::ResourceList defaults{{"cpu", to_quantity("cpu", 100)},
                                           {"memory", to_quantity("memory", 200 << 20)}};
  kube::ResourceList asked = kube::effective_requests(*pod.shape, *pod.allocation);
  std::vector<ResourceRequest> requests{{&nodes.column_for("pods"), 1, 1}};
  bool asks_for_others = false;
  for (const auto& [resource, scored] : kube::effective_requests(*pod.shape, *pod.allocation, defaults)) {
    if (resource == "pods") continue;
    const int64_t amount = to_amount(resource, asked[resource]);
    if (Column* column = nodes.column_for_request(resource)) {
      requests.push_back({column, amount, to_amount(resource, scored)});
    } else {
      asks_for_others |= amount > 0;
    }
  }
  if (asks_for_others) requests.push_back({&nodes.column_for(kUntracked), 1, 1});
  return requests;
}

auto key_of(const PodClass& pod_class) {
  return std::tuple(&*pod_class.shape, &*pod_class.labels, &*pod_class.allocation, &*pod_class.volumes,
                    pod_class.deleting, std::string_view(pod_class.ns));
}

}  // namespace

ResourceRequest PodClass::request_of(const Column* column) const {
  const auto found = std::ranges::find(requests, column, &ResourceRequest::column);
  return found == requests.end() ? ResourceRequest{} : *found;
}

PodClassPtr PodClasses::pod_class_of(const kube::Pod& pod, NodeTable& nodes) const {
  const kube::ObjectMeta& meta = pod.meta;
  const auto found = pod_classes_.find(
      {&*pod.shape, &*meta.labels, &*pod.allocation, &*pod.volumes, meta.deleting, meta.key.ns});
  if (found != pod_classes_.end()) return found->second;
  return std::make_shared<PodClass>(PodClass{meta.key.ns, meta.labels, pod.shape, pod.allocation, pod.volumes,
                                             meta.deleting, requests_of(pod, nodes)});
}

void PodClasses::join(PodClassPtr& pod_class, NodeId node) {
  if (pod_class->nodes.empty())
    pod_class = pod_classes_.try_emplace(key_of(*pod_class), pod_class).first->second;
  if (pod_class->nodes.empty()) {
    for (const size_t one : tags_of(*pod_class)) by_tag_[one].push_back(pod_class.get());
    ++by_priority_[pod_class->shape->priority];
  }
  pod_class->nodes.push_back(node);
}

void PodClasses::leave(const PodClassPtr& pod_class, NodeId node) {
  remove_one(pod_class->nodes, node);
  if (!pod_class->nodes.empty()) return;
  for (const size_t one : tags_of(*pod_class)) {
    Found& bearers = by_tag_.at(one);
    remove_one<const PodClass*>(bearers, pod_class.get());
    if (bearers.empty()) by_tag_.erase(one);
  }
  if (--by_priority_[pod_class->shape->priority] == 0) by_priority_.erase(pod_class->shape->priority);
  pod_classes_.erase(key_of(*pod_class));
}

PodClasses::Found PodClasses::tagged(const Tags& tags) const {
  Found found;
  int lists = 0;
  for (const size_t one : tags) {
    const auto bearers = by_tag_.find(one);
    if (bearers == by_tag_.end()) continue;
    found.insert(found.end(), bearers->second.begin(), bearers->second.end());
    ++lists;
  }
  if (lists > 1) remove_repeats(found);
  return found;
}

PodClasses::Found PodClasses::selected_by(const kube::Selector& selector) const {
  std::optional<Found> fewest;
  for (const Requirement& requirement : selector.requirements()) {
    if (requirement.op != Requirement::Operator::In) continue;
    Tags tags;
    add_value_tags(Topic::Label, requirement, tags);
    if (Found found = tagged(tags); !fewest || found.size() < fewest->size()) fewest = std::move(found);
  }
  if (fewest) return std::move(*fewest);
  Found all;
  all.reserve(pod_classes_.size());
  for (const auto& [key, pod_class] : pod_classes_) all.push_back(pod_class.get());
  return all;
}

PodClasses::Found PodClasses::with_affinity_terms_for(const kube::Labels& labels) const {
  Tags tags{tag(Topic::WantsAnyLabel)};
  add_label_tags(Topic::WantedLabel, labels, tags);
  return tagged(tags);
}

PodClasses::Found PodClasses::using_ports_or_volumes_of(const PodClass& incoming) const {
  return tagged(port_and_volume_tags(incoming));
}

}  // namespace headroom::placement
