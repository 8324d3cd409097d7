#pragma once

#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "hpa/key.h"
#include "kube/cluster.h"

namespace headroom::hpa {

// Finds the autoscalers whose selectors match the same pods. A lookup costs the same however many there are.
class SelectorIndex {
 public:
  explicit SelectorIndex(const kube::Cluster& cluster) : cluster_(cluster) {}

  // One autoscaler's selector, which is in the index for as long as this object lives.
  class Entry {
   public:
    // The pointer must outlive it, and may move on only to versions with the same target.
    Entry(SelectorIndex& all, const kube::AutoscalerPtr& autoscaler) : all_(all), autoscaler_(autoscaler) {
      ++all_.changes_;
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() { clear_selector(); }

    void set_selector(const kube::Selector& selector);
    void clear_selector();
    const std::optional<kube::Selector>& selector() const { return selector_; }

    // The others that would fight with this one. An Autoscaler and an HPA of one target never do, since
    // the Autoscaler gives way.
    std::set<Key> rivals(const std::vector<kube::PodPtr>& pods);

    // Null if there is none.
    const kube::Autoscaler* hpa_on_same_target() const;

   private:
    std::vector<kube::AutoscalerPtr> on_same_target() const;
    const std::string& ns() const { return autoscaler_->meta.key.ns; }

    SelectorIndex& all_;
    const kube::AutoscalerPtr& autoscaler_;
    std::optional<kube::Selector> selector_;
    size_t filed_under_ = 0;  // One label that the selector requires, if it requires any.
    // It had no rival for pods with these labels, when the index had seen so many changes.
    Shared<kube::Labels> unrivalled_labels_;
    uint64_t unrivalled_at_ = 0;
  };

 private:
  const kube::Cluster& cluster_;
  // By a hash of the namespace and the label.
  std::unordered_map<size_t, std::vector<const Entry*>> by_label_;
  uint64_t changes_ = 0;  // Those that could give an entry a rival.
};

}  // namespace headroom::hpa
