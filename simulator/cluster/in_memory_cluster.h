#pragma once

#include <functional>
#include <list>
#include <map>
#include <string>
#include <unordered_map>

#include "base/async/loop.h"
#include "history/storage.h"
#include "kube/cluster.h"
#include "kube/objects/autoscaling/histories.h"
#include "vpa/recommender/usage.h"

// A cluster with no I/O, on which the simulator and the tests run the real controllers. `InMemoryCluster` has
// the objects and plays the kubelets, a `PodOwner` plays a workload's controller, and `InMemoryClient` is the
// controllers' way to it.
namespace headroom::simulator {

// What takes no time is done at once, within the call that asks for it.
struct Delays {
  Duration startup{};    // From a pod's bind until it is ready.
  Duration shutdown{};   // From its deletion until it is gone.
  Duration resize{};     // Until the kubelet answers. One that takes no time reports only what it refuses.
  Duration reconcile{};  // Until a workload's controller reacts.
};

class PodOwner {
 public:
  virtual ~PodOwner() = default;

  // Stores a pod that has just been given its node.
  virtual void start(kube::Pod pod) = 0;
  virtual void remove(const kube::Pod& pod, Duration grace) = 0;

  // Told of every change to its pods. It must write nothing.
  virtual void on_pod(const kube::PodPtr& /*before*/, const kube::PodPtr& /*after*/) {}
};

class WorkloadController;

class InMemoryCluster {
 public:
  explicit InMemoryCluster(Loop& time, Delays lags = {});
  InMemoryCluster(const InMemoryCluster&) = delete;
  InMemoryCluster& operator=(const InMemoryCluster&) = delete;
  ~InMemoryCluster();

  std::string next_version() { return std::to_string(++version_); }

  // Gives the object its next resource version, and returns that.
  template <class T>
  std::string store(kube::Store<T>& into, T object) {
    std::string version = object.meta.resource_version = next_version();
    into.put(std::move(object));
    return version;
  }

  // Changes the pod as it is now, unless it is gone.
  void edit(const kube::Pod& pod, const std::function<void(kube::Pod&)>& change);
  void after(Duration delay, Task task);

  // The first pods are two hours old, and are ready as soon as they have a node.
  WorkloadController& deploy(const kube::ApiResource& kind, kube::Scale scale, kube::Pod pod);
  WorkloadController* find(const std::string& ns, const kube::Reference& target);  // Null if there is none.

  // False if admission refuses the pod.
  bool create(kube::Pod pod, PodOwner& owner);
  void bind(kube::Pod pod, const std::string& node);
  Result<> resize(kube::Pod pod, const kube::PodShape& size);
  void remove(const kube::Pod& pod, Duration grace = {});

  // The kubelet reports the size that the pod asks for as granted.
  void grant(kube::Pod& pod) const;

  Loop& loop;
  Delays delays;
  kube::Cluster objects;
  // Headroom does not watch these.
  std::map<kube::ObjectKey, kube::UsageHistory> usage_histories;
  std::map<kube::ObjectKey, history::Blob> secrets;
  std::map<std::string, vpa::UsageStats> checkpoints;  // The stock VPA's, by container.
  std::map<std::string, Time> lease_renewals;
  std::list<WorkloadController> workloads;  // Only `deploy` changes the list.

  std::function<void(kube::Pod&)> mutate;                        // A new pod, as webhooks do.
  std::function<Result<>(const kube::Pod&)> validate;            // A new or a resized pod.
  std::function<kube::Resize(const kube::Pod&)> kubelet_answer;  // With none, every resize is granted.

 private:
  PodOwner* owner_of(const kube::Pod& pod) const;
  void answer_resize(kube::Pod& pod, const kube::PodShape& running) const;

  std::unordered_map<std::string, PodOwner*> owners_;  // By the pod's UID.
  std::multimap<kube::ObjectKey, WorkloadController*> workloads_by_key_;
  std::list<Handle> timers_;
  int64_t version_ = 0;
};

}  // namespace headroom::simulator
