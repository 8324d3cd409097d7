#pragma once

// scheduler/placement/ decides where pods fit, with no I/O, for the scheduler and the autoscalers alike.
// `Planner` keeps a snapshot/ of the cluster, and an evaluation/ runs the plugins/ on it for one pod.

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/async/walk.h"
#include "kube/cluster.h"
#include "scheduler/placement/profile.h"

namespace headroom::placement {

class Evaluation;
class Snapshot;
struct LiveUsage;

// Keeps a snapshot equal to the caches, and the evaluations of the pods that were last asked about. It costs
// nothing until it is first asked. It must live for as long as the caches change.
class Planner {
 public:
  // `pod` is the one that was placed, with kPodPlaced.
  using Listener = std::function<void(Changes changes, const kube::Pod* pod)>;

  explicit Planner(kube::Cluster& cluster);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  ~Planner();

  void set_profiles(std::vector<Profile> profiles);
  void set_listener(Listener listener) { listener_ = std::move(listener); }

  // Placement goes by real usage from now on, or with null no longer does.
  void set_live_usage(std::shared_ptr<const LiveUsage> live_usage);

  // The same in steps. The earlier usage holds until `take_in_live_usage` returns false.
  void offer_live_usage(std::shared_ptr<const LiveUsage> live_usage);
  bool take_in_live_usage();

  // The pod of any other scheduler is judged as the stock scheduler would by default.
  bool has_profile_for(const kube::Pod& pod) const { return &profile_for(pod) != &stock_; }
  const Profile& profile_for(const kube::Pod& pod) const;

  const kube::Cluster& cluster() const { return cluster_; }
  Snapshot& snapshot();

  // Builds a little more of the snapshot, so that the first question need not. False once it is whole.
  bool build_more();
  bool is_built() const { return built_; }

  // Counts a pod that is being resized at the larger of its two sizes, so that nobody is given the room. That
  // lasts until the cache shows a change to the pod, or forget_resize() is called.
  void assume_resize(kube::Pod pod, kube::PodShape size);
  void forget_resize(const kube::ObjectKey& pod);

  // The pods that the cache shows with no node. These need no snapshot.
  const std::map<kube::ObjectKey, kube::PodPtr>& unbound_pods() const { return unbound_; }

  // Whether a pod has been given the node, and the cache does not show its bind yet.
  bool awaits_bind(const std::string& node);

  // Good until the snapshot changes or this is called again. The reservations of `owner` are no obstacle.
  Evaluation& evaluate(const kube::PodPtr& pod, const std::string& owner);

 private:
  void on_node(const std::shared_ptr<const kube::Node>& before,
               const std::shared_ptr<const kube::Node>& after);
  void on_pod(const kube::PodPtr& before, const kube::PodPtr& after);
  void on_bound_pod(const kube::PodPtr& pod);
  void on_selectors_changed();
  void tell(Changes changes, const kube::Pod* pod = nullptr) const;

  const kube::Cluster& cluster_;
  Profile stock_ = stock_profile("default-scheduler");
  std::vector<Profile> profiles_;
  Listener listener_;
  std::map<kube::ObjectKey, kube::PodPtr> unbound_;
  std::shared_ptr<const LiveUsage> live_usage_;
  std::shared_ptr<const LiveUsage> offered_usage_;
  std::unique_ptr<Snapshot> snapshot_;
  Walk building_;
  bool built_ = false;
  std::list<Evaluation> kept_;  // The latest first.
};

}  // namespace headroom::placement
