#pragma once

#include "kube/objects/meta.h"

namespace headroom::kube {

// A workload as its scale subresource shows it.
struct Scale {
  ObjectMeta meta;
  int32_t replicas = 0;         // Asked for.
  int32_t status_replicas = 0;  // In existence.
  Result<Selector> selector;    // Empty if the workload publishes none.
};

// From an autoscaling/v1 Scale.
Scale decode_scale(JsonView object);

// From a whole Deployment, ReplicaSet or StatefulSet.
Scale decode_workload(JsonView object);

Scale decode_replication_controller(JsonView object);

}  // namespace headroom::kube
