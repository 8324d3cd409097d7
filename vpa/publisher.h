#pragma once

#include <set>

#include "base/lifetime.h"
#include "vpa/actions.h"

namespace headroom::vpa {

// All that Headroom writes to a VerticalPodAutoscaler.
struct Publication {
  kube::VerticalStatus status;
  kube::Rationale rationale;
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

  bool is_behind(const kube::VerticalAutoscaler& cached) const {
    return writing_ || outdated_versions_.contains(cached.meta.resource_version);
  }

 private:
  void finish(const Result<std::string>& version, const Callback<>& done);

  Actions& actions_;
  Lifetime lifetime_;
  bool writing_ = false;
  std::set<std::string> outdated_versions_;
};

}  // namespace headroom::vpa
