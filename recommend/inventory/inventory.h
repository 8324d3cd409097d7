#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "kube/cluster.h"
#include "vpa/decision/workload_advice.h"

namespace headroom::inputs {
class ClusterReader;
}

namespace headroom::recommend {

// With the value "off", on a workload or on its pod template.
constexpr std::string_view kOptOutAnnotation = "headroom.dev/recommend";

using LimitRanges = std::vector<std::shared_ptr<const kube::LimitRange>>;

std::string text_of(const kube::WorkloadId& workload);  // shop/deployment/web

// What a user can choose workloads by.
struct Tags {
  kube::Labels labels;
  bool opted_out = false;
  bool exported = false;  // By kube-state-metrics, which respells the keys and has only those it is told to.

  // The labels that are here already win.
  void add(const Tags& other);
};

struct InventoryWorkload {
  std::string api_version;                     // If it is known.
  int pods = 0;                                // That have not ended.
  int resizing = 0;                            // Those of them that do not yet have the size in their spec.
  vpa::WorkloadFacts facts;                    // Its pod is one that runs, or else the template.
  bool sizes_known = false;                    // If not, that pod has only the names of its containers.
  std::optional<kube::PodShape> pod_template;  // Only this shows the order of the containers for certain.
  std::set<std::string> injected;              // By a webhook, so they are in no manifest.
  Tags tags;                                   // Its own, and then its pods'.
};

using InventoryWorkloads = std::map<kube::WorkloadId, InventoryWorkload>;

// What a workload's own object says. That of a pod is kept only if it has opted out.
struct WorkloadObject {
  std::string api_version;
  std::optional<kube::PodShape> pod_template;
  Tags tags;
};

using WorkloadObjects = std::map<kube::WorkloadId, WorkloadObject>;

// Finds workloads by way of their pods, so that sizes are those that really run, and any kind of owner will
// do. Those with no pod are found by their templates.
class Inventory {
 public:
  struct Pod {
    kube::Reference owner;  // The pod's controller. Empty if it has none.
    Time created;
    bool ended = false;
    bool resizing = false;
    kube::PodShape shape;
    Tags tags;
  };

  void add_pod(const std::string& ns, const kube::Reference& top_owner, Pod pod);

  // `cluster` gives the autoscalers and the LimitRanges.
  InventoryWorkloads finish(const WorkloadObjects& objects, const kube::Cluster& cluster,
                            bool sizes_known) &&;

 private:
  InventoryWorkloads workloads_;
  std::map<kube::WorkloadId, std::tuple<bool, bool, Time>> ranks_;  // Of the pod that stands for each.
};

// The workloads of a cluster that has been read or simulated.
InventoryWorkloads workloads_in(const kube::Cluster& cluster, const WorkloadObjects& objects = {});

// The owner that a pod's name suggests, where nothing else tells.
kube::Reference guess_owner(const std::string& pod);

// A JSON pointer to what has the pod's metadata and spec, in an object of that kind.
std::string template_pointer(const std::string& kind);

// The pod that the API server makes of a template.
kube::PodShape with_defaults(kube::PodShape pod, const LimitRanges& ranges);

// Reads pods, their owners, their autoscalers and LimitRanges into `cluster`. Only the pods are required.
Result<InventoryWorkloads> read_workloads(inputs::ClusterReader& reader, kube::Cluster& cluster);

// The same, but it fails where a list that could not be read hides a pod's workload or its autoscaler.
// Advice without those could do harm.
Result<InventoryWorkloads> read_workloads_to_advise(inputs::ClusterReader& reader, kube::Cluster& cluster);

}  // namespace headroom::recommend
