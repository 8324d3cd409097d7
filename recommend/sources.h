#pragma once

#include <ostream>

#include "inputs/prometheus/connection.h"
#include "inputs/traces/reader.h"
#include "recommend/report.h"

namespace headroom::recommend {

// Which workloads to advise on.
struct Scope {
  kube::ConfigSearch cluster;
  std::string ns;  // If empty, the context's.
  bool all_namespaces = false;
  std::vector<kube::Reference> workloads;  // If empty, all.
  kube::Selector selector;
  bool requests_only = false;

  // Empty for all.
  std::string namespace_or(const std::string& fallback) const {
    if (all_namespaces) return "";
    return ns.empty() ? fallback : ns;
  }
};

// As a message ends: "namespace shop", "any namespace".
inline std::string place_of(const std::string& ns) {
  return ns.empty() ? "any namespace" : "namespace " + ns;
}

// Keeps the workloads that the scope's selector takes and that have not opted out, to be sized as the scope
// says. It fails if that leaves none of them.
Result<InventoryWorkloads> select_workloads(InventoryWorkloads workloads, const Scope& scope,
                                            AdviceReport& report);

// Progress is shown on `errors`.
Result<AdviceReport> report_from_prometheus(const inputs::PrometheusOptions& flags, const Scope& scope,
                                            Duration history, const vpa::Settings& settings,
                                            std::ostream& errors);

// What a running recommender has written into VerticalPodAutoscalers. The scope may name those, too.
Result<AdviceReport> report_from_objects(const Scope& scope, bool with_usage);

struct UsageFileOptions {
  PerResource<std::string> columns;  // If empty, they are found by their names.
  traces::SeriesOptions notation;
};

// What flags say of the container whose usage a file is. Names may be empty.
struct FileSubject {
  kube::WorkloadId workload;
  std::string container;
  int pods = 1;
  std::optional<Size> present;
  bool requests_only = false;
};

// Reads one container's usage, and advises on it. Different values at one time are replicas. "-" is standard
// input.
Result<AdviceReport> report_on_file(const std::string& path, const UsageFileOptions& options,
                                    const FileSubject& subject, const vpa::Settings& settings);

}  // namespace headroom::recommend
