#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "hpa/key.h"
#include "kube/objects/pod.h"

namespace headroom::hpa {

// Which autoscalers lay claim to which workloads and pods. A lookup costs the same however many there are.
class Claims {
 public:
  // One autoscaler's claim, which stands for as long as this object does.
  class Claim {
   public:
    Claim(Claims& all, Key key, const kube::Reference& target);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    void claim_pods(const kube::Selector& selector);
    void release_pods();
    const std::optional<kube::Selector>& selector() const { return selector_; }

    // The others that would fight with this one. An Autoscaler and an HPA of one target never do, since
    // the Autoscaler gives way.
    std::set<Key> rivals(const std::vector<kube::PodPtr>& pods) const;

    // Null if there is none.
    const Key* hpa_on_same_target() const;

   private:
    friend class Claims;

    Claims& all_;
    Key key_;
    std::string target_;
    const std::vector<const Claim*>* on_same_target_;
    std::optional<kube::Selector> selector_;
    std::string filed_under_;  // One label that the selector requires, if it requires any.
  };

  std::vector<Key> on_target(const std::string& ns, const kube::Reference& target) const;

 private:
  using Index = std::unordered_map<std::string, std::vector<const Claim*>>;

  Index by_target_;
  Index by_label_;
};

}  // namespace headroom::hpa
