#pragma once

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "hpa/key.h"
#include "kube/objects/pod.h"

namespace headroom::hpa {

// Which autoscalers lay claim to which workloads and pods. A lookup costs the same however many there are.
class Claims {
 public:
  void claim_target(const Key& key, const kube::Reference& target);
  void claim_pods(const Key& key, const kube::Selector& selector);
  void release_pods(const Key& key);
  void release(const Key& key);

  std::set<Key> on_target(const std::string& ns, const kube::Reference& target) const;

  // The others that would fight with this one. An Autoscaler and an HPA of one target never do, since the
  // Autoscaler gives way.
  std::set<Key> rivals(const Key& key, const std::vector<kube::PodPtr>& pods) const;

 private:
  using Target = std::tuple<std::string, std::string, std::string, std::string>;  // ns, group, kind, name
  using Label = std::tuple<std::string, std::string, std::string>;                // ns, key, value

  struct PodClaim {
    kube::Selector selector;
    Label filed_under;  // One label that it requires; empty if it requires none.
  };

  std::map<Key, Target> targets_;
  std::map<Target, std::set<Key>> by_target_;
  std::map<Key, PodClaim> pod_claims_;
  std::map<Label, std::set<Key>> by_label_;
};

}  // namespace headroom::hpa
