#pragma once

#include "inputs/prometheus/state_reader.h"
#include "metrics-adapter/prometheus/client.h"
#include "recommend/inventory/inventory.h"

namespace headroom::recommend {

struct Search {
  std::string ns;                      // If empty, all.
  std::vector<kube::Reference> named;  // If not empty, others may be left out.
  Time from;                           // A workload with no pod now is found if it has had one since.
};

// This and the next give no workloads if Prometheus lacks their series.
Result<InventoryWorkloads> workloads_from_state_metrics(RealLoop& loop, metrics::Prometheus& prometheus,
                                                        const Search& search,
                                                        std::vector<std::string>& notes);

// From cAdvisor's series alone, so with no present sizes.
Result<InventoryWorkloads> workloads_from_pod_names(RealLoop& loop, metrics::Prometheus& prometheus,
                                                    const Search& search, std::vector<std::string>& notes);

// Those that had pods in the time of the search and have none in `running`, found by their recorded owners,
// each with its last pod. Those that run only once, or are known to have been deleted, are left out.
std::map<kube::WorkloadId, inputs::StateReader::PastPod> idle_workloads(inputs::StateReader& reader,
                                                                        const InventoryWorkloads& running,
                                                                        const Search& search);

// The same by the names of the pods in cAdvisor's series.
std::set<kube::WorkloadId> idle_workloads_by_name(inputs::StateReader& reader,
                                                  const InventoryWorkloads& running, const Search& search);

}  // namespace headroom::recommend
