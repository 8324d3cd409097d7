#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/async/loop.h"
#include "base/async/walk.h"
#include "base/shared.h"
#include "kube/store.h"
#include "vpa/actions.h"

namespace headroom::vpa {

// Looks out for the stock VPA's programs, so that two never act on one pod or status.
class UpstreamDetector {
 public:
  UpstreamDetector(Loop& loop, kube::Store<kube::Pod>& pods, Actions& actions);
  UpstreamDetector(const UpstreamDetector&) = delete;
  UpstreamDetector& operator=(const UpstreamDetector&) = delete;

  // Reads on through the pods that were there before it. Its answers hold once this has returned false.
  bool read_more_pods();

  // `on_change` runs if that changes what updater() says.
  void read_leases(const Task& on_change);
  bool has_read_leases() const;

  // How it shows, if it is running.
  std::optional<std::string> updater() const;

  // The same, for a recommender under the name that this object asks for. It may skip the object's namespace.
  struct Recommender {
    std::string pod;
    bool serves_it = false;
  };
  std::optional<Recommender> recommender_for(const kube::VerticalAutoscaler& vpa) const;

 private:
  void on_pod(const kube::PodPtr& before, const kube::PodPtr& after);

  Loop& loop_;
  Actions& actions_;
  Walk reading_;  // Null once all are read.
  std::set<kube::ObjectKey> updaters_;
  std::map<kube::ObjectKey, kube::PodPtr> recommenders_;
  std::map<kube::ObjectKey, bool> lease_is_fresh_;

  // Of the last pod that was none of those programs. Its siblings mostly come next, and need no search.
  Shared<kube::PodShape> plain_shape_;
  Shared<kube::Labels> plain_labels_;
};

}  // namespace headroom::vpa
