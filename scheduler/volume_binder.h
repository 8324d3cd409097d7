#pragma once

#include <map>
#include <string>
#include <vector>

#include "scheduler/placement/snapshot/snapshot.h"
#include "scheduler/world.h"

namespace headroom::scheduler {

// Has the claims that wait for their first consumer bound, once their pod's node is chosen.
class VolumeBinder {
 public:
  explicit VolumeBinder(const World& world);
  VolumeBinder(const VolumeBinder&) = delete;
  VolumeBinder& operator=(const VolumeBinder&) = delete;

  // Answers once all of the pod's claims are bound, which may be at once.
  void prepare(const kube::Pod& pod, const std::string& node, Callback<> done);

  // Stops waiting, and never calls `done`.
  void abandon(const std::string& pod_uid);

 private:
  struct Step {
    placement::ClaimBinding binding;
    bool seen_started = false;  // The cache has shown our request.
  };

  struct Job {
    std::vector<Step> steps;
    Callback<> done;
    Handle deadline;
  };

  void request(const std::string& pod_uid, const placement::ClaimBinding& binding);
  Result<bool> is_complete(Step& step) const;
  void check_all();
  void check(const std::string& pod_uid);
  void finish(const std::string& pod_uid, const Result<>& outcome);

  const World& world_;
  std::map<std::string, Job> jobs_;  // By the pod's UID.
};

}  // namespace headroom::scheduler
