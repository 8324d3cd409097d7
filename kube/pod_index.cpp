#include "kube/pod_index.h"

#include <algorithm>
#include <tuple>

namespace headroom::kube {
namespace {

auto place_in(std::vector<PodPtr>& bucket, const Pod& pod) {
  return std::ranges::lower_bound(
      bucket, pod.meta.key.name, {},
      [](const PodPtr& each) -> const std::string& { return each->meta.key.name; });
}

const std::string* value_of(const PodPtr& pod, const std::string& key) {
  if (!pod) return nullptr;
  const auto label = pod->meta.labels->find(key);
  return label == pod->meta.labels->end() ? nullptr : &label->second;
}

// Either pod may be null.
template <class ValueIndex>
void replace(ValueIndex& index, const std::string& key, const PodPtr& before, const PodPtr& after) {
  const std::string* from = value_of(before, key);
  const std::string* to = value_of(after, key);
  if (from != nullptr) {
    auto& bucket = index[*from];
    const auto place = place_in(bucket, *before);
    const bool is_there = place != bucket.end() && (*place)->meta.key == before->meta.key;
    if (is_there && to != nullptr && *to == *from) {
      *place = after;
      return;
    }
    if (is_there) bucket.erase(place);
    if (bucket.empty()) index.erase(*from);
  }
  if (to == nullptr) return;
  auto& bucket = index[*to];
  const auto place = place_in(bucket, *after);
  // An earlier observer of the store may have had the index made, with this pod already in it.
  if (place == bucket.end() || *place != after) bucket.insert(place, after);
}

}  // namespace

PodIndex::PodIndex(Store<Pod>& pods) : pods_(pods) {
  pods.observe([this](const PodPtr& before, const PodPtr& after) { update(before, after); });
}

std::vector<PodPtr> PodIndex::select(const std::string& ns, const Selector& selector) {
  std::vector<const Bucket*> narrowest;
  size_t fewest = SIZE_MAX;
  for (const Requirement& requirement : selector.requirements()) {
    if (requirement.op != Requirement::Operator::In) continue;
    std::vector<const Bucket*> buckets = buckets_for(ns, requirement);
    size_t count = 0;
    for (const Bucket* bucket : buckets) count += bucket->size();
    if (count < fewest) std::tie(fewest, narrowest) = std::pair(count, std::move(buckets));
  }
  std::vector<PodPtr> pods = fewest == SIZE_MAX ? pods_.all_in(ns) : std::vector<PodPtr>();
  for (const Bucket* bucket : narrowest) pods.insert(pods.end(), bucket->begin(), bucket->end());
  std::erase_if(pods, [&](const PodPtr& pod) { return !selector.matches(*pod->meta.labels); });
  return pods;
}

std::vector<const PodIndex::Bucket*> PodIndex::buckets_for(const std::string& ns,
                                                           const Requirement& requirement) {
  const ValueIndex& index = index_for(ns, requirement.key);
  std::vector<const Bucket*> buckets;
  for (const std::string& value : requirement.values) {
    const auto found = index.find(value);
    const bool repeated = found != index.end() && !buckets.empty() && buckets.back() == &found->second;
    if (found != index.end() && !repeated) buckets.push_back(&found->second);
  }
  return buckets;
}

const PodIndex::ValueIndex& PodIndex::index_for(const std::string& ns, const std::string& key) {
  const auto [entry, is_new] = by_namespace_[ns].try_emplace(key);
  if (is_new) {
    for (const PodPtr& pod : pods_.all_in(ns)) replace(entry->second, key, nullptr, pod);
  }
  if (!entry->second.empty()) return entry->second;
  // Callers choose the keys, so one that no pod has is not kept.
  by_namespace_[ns].erase(entry);
  if (by_namespace_[ns].empty()) by_namespace_.erase(ns);
  static const ValueIndex none;
  return none;
}

void PodIndex::update(const PodPtr& before, const PodPtr& after) {
  const auto indexed = by_namespace_.find((after ? after : before)->meta.key.ns);
  if (indexed == by_namespace_.end()) return;
  for (auto& [key, index] : indexed->second) replace(index, key, before, after);
  // Namespaces come and go, and their entries must not pile up.
  const auto unused = [](const auto& entry) { return entry.second.empty(); };
  if (!after && std::ranges::all_of(indexed->second, unused)) by_namespace_.erase(indexed);
}

}  // namespace headroom::kube
