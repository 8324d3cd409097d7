#pragma once

#include "recommend/write/manifest.h"
#include "recommend/write/manifest_index.h"

namespace headroom::recommend {

// The files and folders that may be edited, and what is in them.
struct Paths {
  std::set<std::string> named_files;
  std::set<std::string> folders;
  std::set<std::string> files;  // The named ones, and the folders' YAML and JSON, without Helm's templates.
  std::set<std::string> charts;
  std::vector<std::string> problems;  // Folders below that cannot be read.

  // Hidden folders are left out. It fails for a path that is not there.
  static Result<Paths> scan(const std::vector<std::string>& paths);

  bool holds(const std::string& file) const;
};

// Each object as it would be applied: by the outermost kustomizations that take it in, or else as it stands.
// So an object of a base is there once for each overlay.
std::vector<Manifest> find_manifests(Files& files, const Paths& paths);

// The index of a workload's one manifest. A manifest with no namespace counts only if no other workload of
// `seen` could be meant by it.
Result<size_t> find_manifest(const ManifestIndex& index, const kube::WorkloadId& key,
                             const std::set<kube::WorkloadId>& seen);

bool has_opted_out(const Manifest& manifest);

// The facts with the manifest's pod, and with the LimitRanges and the autoscaler beside it that they lack.
Result<vpa::WorkloadFacts> facts_from(const Manifest& manifest, const ManifestIndex& index,
                                      vpa::WorkloadFacts facts);

}  // namespace headroom::recommend
