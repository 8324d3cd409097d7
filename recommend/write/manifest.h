#pragma once

#include <optional>

#include "recommend/inventory/inventory.h"
#include "recommend/write/files.h"

namespace headroom::recommend {

// Null where there is nothing.
const nlohmann::json& json_at(const nlohmann::json& json, const std::string& pointer);

// Empty where there is no text.
std::string text_at(const nlohmann::json& json, const std::string& pointer);

// What one document says of one container.
struct Mention {
  YamlLocation place;
  std::string part;       // Of the container, as a pointer: "" for all of it, or "/resources/limits".
  JsonPtr content;        // Null if it removes that part, or fills it from elsewhere.
  bool replaces = false;  // If not, it is merged into what was there.
  size_t stage = 0;       // How many kustomizations were done before it.
};

// A kustomization that an object goes through.
struct Stage {
  YamlDocument kustomization;
  kube::WorkloadId key;  // The object's, as that kustomization's patches see it.
};

// An object as it would be applied, and where each of its containers' values comes from.
struct Manifest {
  YamlDocument origin;
  std::string pointer;  // To it in that document, which may be a List.
  JsonPtr object;
  std::vector<kube::WorkloadId> former_keys;
  std::map<std::string, std::vector<Mention>> mentions;  // By container, in the order that they apply.
  std::vector<Stage> stages;
  std::string caveat;  // Why it may be applied otherwise than it reads here.

  kube::WorkloadId key() const;
  std::string name() const;  // For messages: its file, or the last kustomization.

  // Pointers. The first is to what has the pod's metadata and spec.
  std::string pod_template() const { return template_pointer(text_at(*object, "/kind")); }
  std::map<std::string, std::string> containers() const;  // By name, init containers too.

  // As an Argo Rollout with a workloadRef does.
  bool borrows_template() const;

  // No kustomization takes it in, and it has no image, selector or schedule.
  bool may_be_patch() const;

  // Whether patches merge its lists by name.
  bool is_built_in() const;

  // Notes that `place` gave `content` to the part of the object at `path`.
  void record(const YamlLocation& place, const std::string& path, const nlohmann::json* content,
              bool replaces);
};

// The workloads, autoscalers and LimitRanges of a file.
std::vector<Manifest> manifests_in(Files& files, const std::string& path);

// The path of a folder's kustomization.
std::optional<std::string> kustomization_in(const std::string& folder);

struct Build {
  std::vector<Manifest> manifests;
  std::set<std::string> files;  // Those that it takes in, other kustomizations too.
};

// As much of `kustomize build` as bears on the names and sizes of workloads. It fetches nothing and runs
// nothing. A component gives no objects by itself.
Build build_kustomization(Files& files, const std::string& path);

}  // namespace headroom::recommend
