#pragma once

#include <optional>

#include "inputs/cluster/remote_cluster.h"
#include "kube/objects/autoscaling/autoscaler.h"
#include "kube/objects/autoscaling/pause.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"

namespace headroom::operations {

// An HPA, an Autoscaler or a VPA: what a pause is written on.
struct Pausable {
  const kube::ApiResource* kind = nullptr;
  std::string text;  // hpa/web
  std::string path;
  // The field manager that applied a pause's annotation from a manifest, and so will apply it again.
  std::optional<std::string> applied_by;
  std::optional<kube::Autoscaler> autoscaler;  // Exactly one of these two is set.
  std::optional<kube::VerticalAutoscaler> vpa;

  kube::PausePtr pause() const { return autoscaler ? autoscaler->pause : vpa->pause; }
  bool scales() const { return autoscaler.has_value(); }
  bool is_hpa() const { return kind->kind == kube::kHpas.kind; }
};

struct Pausables {
  std::vector<Pausable> found;
  std::vector<std::string> unlisted;  // Why a kind or an object is missing from them.
};

// Finds the autoscalers of the named workload, or the autoscaler that is named itself.
Result<Pausables> find_pausables(inputs::RemoteCluster& remote, const std::string& ns,
                                 const std::string& named);

// As it is now.
Result<Pausable> read_again(inputs::RemoteCluster& remote, const Pausable& pausable);

// With the name that the API server knows the user by, and the present time.
kube::Pause new_pause(inputs::RemoteCluster& remote, std::optional<int32_t> replicas, Duration length);

// Replaces the pause of the object at `path`, or removes it if `pause` is null.
Result<> set_pause(inputs::RemoteCluster& remote, const std::string& path, const kube::Pause* pause);

}  // namespace headroom::operations
