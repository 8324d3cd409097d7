#pragma once

#include <string>

#include "kube/objects/pod.h"

namespace headroom::scheduler {

// All that the scheduler does to a cluster.
class Actions {
 public:
  virtual ~Actions() = default;

  virtual void bind(const kube::Pod& pod, const std::string& node, Callback<> done) = 0;

  // Fails with a conflict if the pod has changed, so that it can never mark one that has since been bound.
  virtual void set_condition(const kube::Pod& pod, const kube::Condition& condition, Callback<> done) = 0;
};

}  // namespace headroom::scheduler
