#pragma once

#include "insight/workloads/pods.h"
#include "kube/objects/vertical_autoscaler.h"

// A VPA's controller publishes all that it decides, so these need only the object and the pods of its target.
namespace headroom::insight {

Sizing sizing_of(const kube::VerticalAutoscaler& vpa, const Pods& pods);
std::vector<Trouble> troubles_of(const kube::VerticalAutoscaler& vpa);
Reasoning reasoning_of(const kube::VerticalAutoscaler& vpa, const Pods& pods);

}  // namespace headroom::insight
