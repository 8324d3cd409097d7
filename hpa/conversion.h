#pragma once

#include <string>
#include <vector>

#include "kube/objects/autoscaler.h"

namespace headroom::hpa {

// An HPA rewritten as an Autoscaler, or the other way.
struct Conversion {
  kube::AutoscalerKind from = kube::AutoscalerKind::Hpa;
  kube::ObjectKey key;
  std::string yaml;
  std::vector<std::string> cautions;
};

// Nothing for an object of any other kind. Throws DecodeError.
std::optional<Conversion> convert(JsonView object);

}  // namespace headroom::hpa
