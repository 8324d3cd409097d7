#pragma once

// operations/adopt/ is `headroom adopt`: it converts HPAs, from a cluster or from files, into Autoscalers.

#include <optional>
#include <string>
#include <vector>

#include "hpa/conversion.h"
#include "inputs/cluster/remote_cluster.h"
#include "inputs/manifests/documents.h"

namespace headroom::operations {

struct AdoptOptions {
  kube::ConfigSearch cluster;
  std::string ns;  // If empty, the context's.
  std::vector<kube::Reference> names;
  std::vector<std::string> paths;  // In place of names.
};

// One object that is refused does not stop the rest.
struct Adoption {
  std::vector<hpa::Conversion> conversions;
  std::vector<std::string> refusals;
  std::vector<std::string> notes;
};

// Nothing, if it is neither an HPA nor an Autoscaler.
std::optional<kube::AutoscalerKind> autoscaler_kind_of(const kube::Reference& id);

// Converts each HPA to an Autoscaler, and each Autoscaler to an HPA.
Result<Adoption> plan_adoption(const AdoptOptions& options);

// What the user is to do with the converted manifest.
std::string steps_for(const hpa::Conversion& conversion, const AdoptOptions& options);

// Some adapters collect only the metrics that HPAs ask for. This gives the conversion of an HPA an obstacle
// if its adapter is one of those, and a caution since that cannot always be told. It looks in the cluster if
// there is one, and otherwise in `documents`.
void check_metric_sources(hpa::Conversion& conversion, inputs::RemoteCluster* remote,
                          const std::vector<inputs::Document>& documents);

}  // namespace headroom::operations
