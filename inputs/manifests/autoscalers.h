#pragma once

#include <string>

#include "inputs/manifests/documents.h"
#include "kube/objects/autoscaling/autoscaler.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"

namespace headroom::inputs {

// An HPA of any version as autoscaling/v2 JSON, or an Autoscaler as it is. Throws DecodeError.
std::string in_current_version(const Document& document, kube::AutoscalerKind kind);

// Both throw a DecodeError for what the API server would refuse. An autoscaler is given in its current
// version, and comes back as if just created: nothing of its life in a cluster is left.
kube::Autoscaler admit_autoscaler(std::string_view json, kube::AutoscalerKind kind);
kube::VerticalAutoscaler admit_vpa(const Document& document);

}  // namespace headroom::inputs
