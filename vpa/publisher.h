#pragma once

#include <array>
#include <string>

#include "base/async/lifetime.h"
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
  explicit Publisher(Actions& actions) : actions_(actions) {}

  // Writes what differs from `seen`. The safeguards go first, so that no target is ever without its own.
  void publish(const kube::VerticalAutoscaler& seen, const Publication& next, const Callback<>& done);

  // The wait for the cache has no timeout, since old safeguards must size no pod, and each answer tells
  // whether a new version comes.
  bool is_behind(const kube::VerticalAutoscaler& cached) const;

 private:
  void finish(const Result<std::string>& version, const Callback<>& done);

  Actions& actions_;
  Lifetime lifetime_;
  bool writing_ = false;
  std::array<std::string, 2> stale_;  // The versions that the last two writes replaced.
};

// Whether the proposal is far enough from what the object has to be worth a write. Any rise in memory is.
bool worth_publishing(const Proposal& proposal, const kube::VerticalAutoscaler& vpa);
bool worth_publishing(const UsageBounds& next, const UsageBounds& last);

}  // namespace headroom::vpa
