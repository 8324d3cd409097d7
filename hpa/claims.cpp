#include "hpa/claims.h"

namespace headroom::hpa {
namespace {

template <class Index>
const std::set<Key>& members(const Index& index, const typename Index::key_type& at) {
  static const std::set<Key> none;
  const auto found = index.find(at);
  return found == index.end() ? none : found->second;
}

template <class Index>
void remove(Index& index, const typename Index::key_type& at, const Key& key) {
  index[at].erase(key);
  if (index[at].empty()) index.erase(at);
}

}  // namespace

void Claims::claim_target(const Key& key, const kube::Reference& target) {
  const Target claimed{key.object.ns, target.group(), target.kind, target.name};
  if (members(by_target_, claimed).contains(key)) return;
  release(key);
  targets_[key] = claimed;
  by_target_[claimed].insert(key);
}

void Claims::claim_pods(const Key& key, const kube::Selector& selector) {
  if (const auto held = pod_claims_.find(key); held != pod_claims_.end() && held->second.selector == selector)
    return;
  release_pods(key);
  // The least used label, so that one which all selectors share does not put them all in one bucket.
  Label rarest{key.object.ns, "", ""};
  size_t fewest = SIZE_MAX;
  for (const kube::Requirement& requirement : selector.requirements()) {
    if (!requirement.is_equality()) continue;
    const Label label{key.object.ns, requirement.key, requirement.values.front()};
    if (const size_t users = members(by_label_, label).size(); users < fewest)
      std::tie(fewest, rarest) = std::pair(users, label);
  }
  pod_claims_[key] = {selector, rarest};
  by_label_[rarest].insert(key);
}

void Claims::release_pods(const Key& key) {
  if (const auto claim = pod_claims_.extract(key)) remove(by_label_, claim.mapped().filed_under, key);
}

void Claims::release(const Key& key) {
  release_pods(key);
  if (const auto claim = targets_.extract(key)) remove(by_target_, claim.mapped(), key);
}

std::set<Key> Claims::on_target(const std::string& ns, const kube::Reference& target) const {
  return members(by_target_, {ns, target.group(), target.kind, target.name});
}

std::set<Key> Claims::rivals(const Key& key, const std::vector<kube::PodPtr>& pods) const {
  const std::set<Key>& same_target = members(by_target_, targets_.at(key));
  std::set<Key> found = same_target;
  std::set<const kube::Labels*> seen;
  for (const kube::PodPtr& pod : pods) {
    const kube::Labels& labels = *pod->meta.labels;
    if (!seen.insert(&labels).second) continue;
    const auto consider = [&](const Label& label) {
      for (const Key& other : members(by_label_, label)) {
        if (pod_claims_.at(other).selector.matches(labels)) found.insert(other);
      }
    };
    consider({key.object.ns, "", ""});
    for (const auto& [name, value] : labels) consider({key.object.ns, name, value});
  }
  std::erase_if(found, [&](const Key& other) {
    return other == key || (other.kind != key.kind && same_target.contains(other));
  });
  return found;
}

}  // namespace headroom::hpa
