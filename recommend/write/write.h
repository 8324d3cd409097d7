#pragma once

// recommend/write/ is `recommend --write`: it finds each workload's manifest, kustomize patch or Helm value,
// and edits that with as little change to the YAML as it can.

#include <ostream>

#include "recommend/report.h"

namespace headroom::recommend {

// Where a container's `resources` are in a Helm values file.
struct ValuesPath {
  std::string kind;
  std::string name;
  std::string container;  // Empty for the workload's only one.
  std::string keys;       // As they were given.
  std::string pointer;

  // deploy/web:app=web.resources, with keys as `helm --set` takes them.
  static Result<ValuesPath> parse(const std::string& text);

  bool is_for(const kube::WorkloadId& key) const;
};

struct WriteOptions {
  std::vector<std::string> paths;
  std::vector<ValuesPath> values_paths;
  bool dry_run = false;
  bool needs_all = false;  // Workloads were named, so it is a failure if one is not written.
};

// Puts the advice into the user's own files, and prints the diff. What it leaves is added to the report's
// notes.
Result<> write_advice(AdviceReport& report, const WriteOptions& options, std::ostream& out);

}  // namespace headroom::recommend
