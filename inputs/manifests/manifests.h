#pragma once

// inputs/manifests/ reads the files of every `-f`, and applies the defaults and checks that the API server
// would.

#include <string>
#include <vector>

#include "colocation/config.h"
#include "kube/objects/autoscaling/autoscaler.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"
#include "kube/objects/node.h"
#include "kube/objects/pod.h"
#include "kube/objects/policy.h"

namespace headroom::inputs {

constexpr int32_t kMostReplicas = 10'000;

struct WorkloadManifest {
  kube::ApiResource resource;
  kube::Scale scale;
  kube::Pod pod;              // The pod template as the API server would admit it, with no uid.
  std::string scaled_object;  // The name of KEDA's, if one scales it.
};

// An object that the files hold, and that is not used.
struct Skipped {
  std::string ns;
  kube::Reference id;
  std::string reason;
  bool makes_pods = false;
};

// One whose pods are marked offline.
struct JobManifest {
  static constexpr const char* kRunTimeAnnotation = "headroom.dev/simulated-run-time";

  kube::Pod pod;  // As a workload's.
  int32_t parallelism = 1;
  int32_t completions = 1;
  std::optional<Duration> run_time;  // Of one pod that gets all the CPU that it requests.
};

struct Manifests {
  std::vector<WorkloadManifest> workloads;
  std::vector<kube::Autoscaler> autoscalers;
  std::vector<std::string> autoscaler_json;  // Each one's document, an HPA's as autoscaling/v2.
  std::vector<kube::Node> nodes;
  std::vector<kube::Pod> pods;  // Those that take room and belong to none of the workloads.
  std::vector<std::string> notes;
  std::vector<kube::VerticalAutoscaler> vpas;
  std::vector<kube::LimitRange> limit_ranges;
  std::vector<JobManifest> jobs;
  std::optional<colocation::Config> colocation;
  std::vector<Skipped> skipped;
};

// Reads files, folders and "-" for standard input, with the API server's defaults and checks. An error names
// the file, the object, the field and the cause.
// As with `kubectl apply -n`, objects that name no namespace get `ns`, unless that is empty.
Result<Manifests> read_manifests(const std::vector<std::string>& paths, const std::string& ns = "");

}  // namespace headroom::inputs
