#pragma once

#include <map>
#include <string>
#include <vector>

#include "kube/objects/pod.h"
#include "kube/store.h"

namespace headroom::kube {

// Finds the pods of a selector at a cost that follows the answer's size, not the namespace's.
// Only the label keys that selectors have asked about are indexed.
class PodIndex {
 public:
  explicit PodIndex(Store<Pod>& pods);
  PodIndex(const PodIndex&) = delete;
  PodIndex& operator=(const PodIndex&) = delete;

  std::vector<PodPtr> select(const std::string& ns, const Selector& selector);

 private:
  using Bucket = std::vector<PodPtr>;  // By name. A map would take five times the memory.
  using ValueIndex = std::map<std::string, Bucket>;
  using KeyIndex = std::map<std::string, ValueIndex>;

  const ValueIndex& index_for(const std::string& ns, const std::string& key);
  std::vector<const Bucket*> buckets_for(const std::string& ns, const Requirement& requirement);
  void update(const PodPtr& before, const PodPtr& after);

  const Store<Pod>& pods_;
  std::map<std::string, KeyIndex> by_namespace_;
};

}  // namespace headroom::kube
