#include "hpa/claims.h"

#include <span>

namespace headroom::hpa {
namespace {

using Claim = Claims::Claim;

std::string target_entry(const std::string& ns, const kube::Reference& target) {
  return fmt::format("{}/{}/{}/{}", ns, target.group(), target.kind, target.name);
}

std::string label_entry(const std::string& ns, const std::string& key = "", const std::string& value = "") {
  return ns + "/" + key + "=" + value;
}

template <class Index>
std::span<const Claim* const> filed(const Index& index, const std::string& entry) {
  const auto found = index.find(entry);
  return found == index.end() ? std::span<const Claim* const>() : found->second;
}

template <class Index>
void unfile(Index& index, const std::string& entry, const Claim* claim) {
  std::erase(index[entry], claim);
  if (index[entry].empty()) index.erase(entry);
}

}  // namespace

Claim::Claim(Claims& all, Key key, const kube::Reference& target)
    : all_(all),
      key_(std::move(key)),
      target_(target_entry(key_.object.ns, target)),
      on_same_target_(&all.by_target_[target_]) {
  all.by_target_[target_].push_back(this);
}

Claim::~Claim() {
  release_pods();
  unfile(all_.by_target_, target_, this);
}

void Claim::claim_pods(const kube::Selector& selector) {
  if (selector_ == selector) return;
  release_pods();
  selector_ = selector;
  filed_under_ = label_entry(key_.object.ns);
  // The least used label, so that one which all selectors share does not put them all in one place.
  size_t fewest = SIZE_MAX;
  for (const kube::Requirement& requirement : selector.requirements()) {
    if (!requirement.is_equality()) continue;
    const std::string entry = label_entry(key_.object.ns, requirement.key, requirement.values.front());
    const size_t users = filed(all_.by_label_, entry).size();
    if (users < fewest) std::tie(fewest, filed_under_) = std::pair(users, entry);
  }
  all_.by_label_[filed_under_].push_back(this);
}

void Claim::release_pods() {
  if (std::exchange(selector_, std::nullopt)) unfile(all_.by_label_, filed_under_, this);
}

std::set<Key> Claim::rivals(const std::vector<kube::PodPtr>& pods) const {
  std::set<Key> found;
  const auto add = [&](const Claim* other) {
    if (other != this && (other->key_.kind == key_.kind || other->target_ != target_))
      found.insert(other->key_);
  };
  for (const Claim* other : *on_same_target_) add(other);
  std::set<const kube::Labels*> seen;
  for (const kube::PodPtr& pod : pods) {
    const kube::Labels& labels = *pod->meta.labels;
    if (!seen.insert(&labels).second) continue;
    const auto add_matching = [&](const std::string& entry) {
      for (const Claim* other : filed(all_.by_label_, entry)) {
        if (other != this && other->selector_ && other->selector_->matches(labels)) add(other);
      }
    };
    add_matching(label_entry(key_.object.ns));
    for (const auto& [name, value] : labels) add_matching(label_entry(key_.object.ns, name, value));
  }
  return found;
}

const Key* Claim::hpa_on_same_target() const {
  for (const Claim* other : *on_same_target_) {
    if (other->key_.kind == kube::AutoscalerKind::Hpa) return &other->key_;
  }
  return nullptr;
}

std::vector<Key> Claims::on_target(const std::string& ns, const kube::Reference& target) const {
  std::vector<Key> keys;
  for (const Claim* claim : filed(by_target_, target_entry(ns, target))) keys.push_back(claim->key_);
  return keys;
}

}  // namespace headroom::hpa
