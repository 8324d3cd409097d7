#pragma once

#include <string>
#include <vector>

#include "kube/objects/autoscaler.h"
#include "kube/objects/limit_range.h"
#include "kube/objects/node.h"
#include "kube/objects/pod.h"
#include "kube/objects/scale.h"
#include "kube/objects/vertical_autoscaler.h"

namespace headroom::simulator {

struct Workload {
  kube::ApiResource resource;
  kube::Scale scale;
  kube::Pod pod;  // Its template as the API server would admit it, with no uid.
};

struct Manifests {
  std::vector<Workload> workloads;
  std::vector<kube::Autoscaler> autoscalers;
  std::vector<std::string> autoscaler_json;  // Each one's document, an HPA's as autoscaling/v2.
  std::vector<kube::Node> nodes;
  std::vector<kube::Pod> pods;  // Those that take room and belong to none of the workloads.
  std::vector<std::string> notes;
  std::vector<kube::VerticalAutoscaler> vpas;
  std::vector<kube::LimitRange> limit_ranges;
};

// Reads files, folders and "-" for standard input, with the API server's defaults and checks. An error names
// the file, the object, the field and the cause.
Result<Manifests> read_manifests(const std::vector<std::string>& paths);

}  // namespace headroom::simulator
