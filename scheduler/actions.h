#pragma once

#include <memory>
#include <string>

#include "kube/cluster.h"

namespace headroom::kube {
class Client;
}  // namespace headroom::kube

namespace headroom::scheduler {

// All that the scheduler does to a cluster.
class Actions {
 public:
  virtual ~Actions() = default;

  virtual void bind(const kube::Pod& pod, const std::string& node, Callback<> done) = 0;

  // Fails with a conflict if the pod has changed, so that it can never mark one that has since been bound.
  // An empty `nominated_node` withdraws the nomination.
  virtual void set_unschedulable(const kube::Pod& pod, const kube::Condition& condition,
                                 const std::string& nominated_node, Callback<> done) = 0;

  // Sets the condition, and then deletes the pod with its own grace period.
  virtual void preempt(const kube::Pod& victim, const kube::Condition& condition, Callback<> done) = 0;

  // These two ask the volume controllers to bind a claim. They fail if the object has changed.
  virtual void prebind(const kube::Volume& volume, const kube::VolumeClaim& claim, Callback<> done) = 0;
  virtual void provision(const kube::VolumeClaim& claim, const std::string& node, Callback<> done) = 0;
};

// Those on a real cluster.
std::unique_ptr<Actions> api_actions(kube::Client& client);

}  // namespace headroom::scheduler
