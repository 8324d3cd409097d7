#include "hpa/ownership/selector_index.h"

#include <algorithm>
#include <functional>
#include <span>

namespace headroom::hpa {
namespace {

using Entry = SelectorIndex::Entry;

bool is_same_object(const kube::Reference& a, const kube::Reference& b) {
  return a.name == b.name && a.kind == b.kind && a.group() == b.group();
}

size_t label_entry(const std::string& ns, const std::string& key = "", const std::string& value = "") {
  return std::hash<std::string>()(ns + "/" + key + "=" + value);
}

template <class Index>
std::span<const Entry* const> filed(const Index& index, size_t entry) {
  const auto found = index.find(entry);
  return found == index.end() ? std::span<const Entry* const>() : found->second;
}

}  // namespace

void Entry::set_selector(const kube::Selector& selector) {
  if (selector_ == selector) return;
  clear_selector();
  selector_ = selector;
  ++all_.changes_;
  filed_under_ = label_entry(ns());
  // The least used label, so that one which all selectors share does not put them all in one place.
  size_t fewest = SIZE_MAX;
  for (const kube::Requirement& requirement : selector.requirements()) {
    if (!requirement.is_equality()) continue;
    const size_t entry = label_entry(ns(), requirement.key, requirement.values.front());
    const size_t users = filed(all_.by_label_, entry).size();
    if (users < fewest) std::tie(fewest, filed_under_) = std::pair(users, entry);
  }
  all_.by_label_[filed_under_].push_back(this);
}

void Entry::clear_selector() {
  if (!std::exchange(selector_, std::nullopt)) return;
  std::erase(all_.by_label_[filed_under_], this);
  if (all_.by_label_[filed_under_].empty()) all_.by_label_.erase(filed_under_);
}

std::set<Key> Entry::rivals(const std::vector<kube::PodPtr>& pods) {
  const auto was_checked = [&](const kube::PodPtr& pod) { return pod->meta.labels == unrivalled_labels_; };
  if (unrivalled_at_ == all_.changes_ && std::ranges::all_of(pods, was_checked)) return {};
  std::set<Key> found;
  const auto add = [&](const kube::Autoscaler& other) {
    const bool same_kind = other.kind == autoscaler_->kind;
    if (same_kind ? other.meta.key != autoscaler_->meta.key
                  : !is_same_object(other.spec.target, autoscaler_->spec.target))
      found.insert(key_of(other));
  };
  for (const kube::AutoscalerPtr& other : on_same_target()) add(*other);
  std::set<const kube::Labels*> seen;
  for (const kube::PodPtr& pod : pods) {
    const kube::Labels& labels = *pod->meta.labels;
    if (!seen.insert(&labels).second) continue;
    const auto add_matching = [&](size_t entry) {
      for (const Entry* other : filed(all_.by_label_, entry)) {
        if (other != this && other->ns() == ns() && other->selector_ && other->selector_->matches(labels))
          add(*other->autoscaler_);
      }
    };
    add_matching(label_entry(ns()));
    for (const auto& [name, value] : labels) add_matching(label_entry(ns(), name, value));
  }
  if (found.empty() && !pods.empty()) {
    unrivalled_labels_ = pods.front()->meta.labels;
    unrivalled_at_ = all_.changes_;
  }
  return found;
}

const kube::Autoscaler* Entry::hpa_on_same_target() const {
  const std::vector<kube::AutoscalerPtr> all = on_same_target();
  return !all.empty() && all.front()->kind == kube::AutoscalerKind::Hpa ? all.front().get() : nullptr;
}

// A scale is found by its group, so here custom kinds of one name are told apart too.
std::vector<kube::AutoscalerPtr> Entry::on_same_target() const {
  std::vector<kube::AutoscalerPtr> all =
      all_.cluster_.by_workload.autoscalers_of(kube::WorkloadId::of(ns(), autoscaler_->spec.target))
          .horizontal;
  std::erase_if(
      all, [&](const auto& other) { return !is_same_object(other->spec.target, autoscaler_->spec.target); });
  return all;
}

}  // namespace headroom::hpa
