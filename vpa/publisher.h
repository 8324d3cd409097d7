#pragma once

#include <string>

#include "base/async/lifetime.h"
#include "kube/cluster/stale_versions.h"
#include "vpa/actions.h"
#include "vpa/decision/propose.h"

namespace headroom::vpa {

// All that Headroom writes to a VerticalPodAutoscaler.
struct Publication {
  kube::VerticalStatus status;
  kube::PackedRationale rationale;
  std::string safeguards;

  bool operator==(const Publication&) const = default;
};

inline Publication publication_of(const kube::VerticalAutoscaler& vpa) {
  return {vpa.status, vpa.rationale, vpa.safeguards};
}

// Writes to one VerticalPodAutoscaler, and knows until when the cache does not show that.
class Publisher {
 public:
  // The wait for the cache has no timeout, since old safeguards must size no pod, and each answer tells
  // whether a new version comes.
  Publisher(const Loop& loop, Actions& actions) : actions_(actions), stale_(loop, Duration::max()) {}

  // Writes what differs from `seen`. The safeguards go first, so that no target is ever without its own.
  void publish(const kube::VerticalAutoscaler& seen, const Publication& next, const Callback<>& done);

  bool is_behind(const kube::VerticalAutoscaler& cached) const {
    return writing_ || stale_.contains(cached.meta);
  }

 private:
  void finish(const std::string& name, const Result<std::string>& version, const Callback<>& done);

  Actions& actions_;
  Lifetime lifetime_;
  bool writing_ = false;
  kube::StaleVersions stale_;
};

// Whether the proposal is far enough from what the object has to be worth a write. Any rise in memory is.
bool worth_publishing(const Proposal& proposal, const kube::VerticalAutoscaler& vpa);
bool worth_publishing(const UsageBounds& next, const UsageBounds& last);

}  // namespace headroom::vpa
