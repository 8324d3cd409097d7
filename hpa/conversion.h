#pragma once

#include <string>
#include <vector>

#include "kube/objects/autoscaling/autoscaler.h"

namespace headroom::hpa {

// An HPA rewritten as an Autoscaler, or the other way.
struct Conversion {
  kube::Autoscaler source;
  std::string yaml;
  std::vector<std::string> cautions;
  // Why deleting the HPA would end the scaling, or not last. Empty if nothing shows that.
  std::string obstacle;
};

// Converts an autoscaling/v2 HPA or an Autoscaler. Throws DecodeError.
Conversion convert(JsonView object, kube::AutoscalerKind from);

// The name of the ScaledObject for which KEDA made the HPA, or empty. Throws DecodeError.
std::string scaled_object_of(JsonView hpa);

}  // namespace headroom::hpa
