#pragma once

#include <deque>
#include <vector>

#include "simulator/cluster/in_memory_cluster.h"

namespace headroom::simulator {

// Keeps the replicas of a Deployment, or of any other kind that has a scale.
class WorkloadController final : public PodOwner {
 public:
  struct Replica {
    kube::PodPtr pod;
    Handle starting;
  };

  WorkloadController(InMemoryCluster& cluster, kube::ApiResource kind, kube::Scale scale, kube::Pod pod);
  WorkloadController(const WorkloadController&) = delete;
  WorkloadController& operator=(const WorkloadController&) = delete;

  const kube::ApiResource& kind() const { return kind_; }
  const kube::Scale& scale() const { return scale_; }
  const kube::Pod& pod_template() const { return template_; }
  void set_replicas(int32_t replicas);

  // Oldest first, without those that are terminating.
  const std::vector<Replica>& replicas() const { return replicas_; }
  int32_t ready() const { return ready_counts_.empty() ? 0 : ready_counts_.back().second; }
  int32_t ready_at(Time recently) const;
  int32_t unplaced() const { return unplaced_; }
  int64_t resizes() const { return resizes_; }
  int64_t evictions() const { return evictions_; }  // By the VPA.
  void count_eviction() { ++evictions_; }

  void start(kube::Pod pod) override;
  void remove(const kube::Pod& pod, Duration grace) override;
  void on_pod(const kube::PodPtr& before, const kube::PodPtr& after) override;

 private:
  void reconcile();
  bool add_pod(Time created);
  void terminate(const kube::Pod& pod);
  std::vector<Replica>::iterator find(const kube::Pod& pod);
  void count_ready(int32_t change, Time since);

  InMemoryCluster& cluster_;
  kube::ApiResource kind_;
  kube::Scale scale_;
  kube::Pod template_;
  Time began_ = cluster_.loop.now();
  std::vector<Replica> replicas_;
  std::deque<std::pair<Time, int32_t>> ready_counts_;
  int32_t unplaced_ = 0;
  int64_t pods_made_ = 0;
  int64_t resizes_ = 0;
  int64_t evictions_ = 0;
  Handle retry_;
};

}  // namespace headroom::simulator
