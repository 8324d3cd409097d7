#pragma once

#include <functional>
#include <memory>
#include <ostream>
#include <set>
#include <string>
#include <vector>

#include "inputs/manifests/admission.h"
#include "inputs/manifests/documents.h"
#include "inputs/manifests/manifests.h"
#include "kube/client/config.h"
#include "kube/cluster/workload_id.h"
#include "kube/objects/meta.h"
#include "kube/objects/policy.h"
#include "scheduler/placement/planner.h"

namespace headroom::inputs {

// A cluster at one moment, as far as placement goes, to ask questions of and to change freely.
// Its objects come from an API server, from manifests, or from both.
class ClusterCopy {
 public:
  ClusterCopy();

  // The kinds that it reads, in the order in which they must be added.
  std::vector<kube::ApiResource> kinds() const;

  // Throws DecodeError.
  void add(const kube::ApiResource& kind, const Document& document);

  // A workload of a custom kind. An error says why it is none.
  Result<> add_custom(const Document& document);

  // Objects of other kinds are passed over, with a note.
  Result<> add_all(const std::vector<Document>& documents);

  // Does what the controllers would for manifests that have never been applied: makes and places their
  // pods, but for `left_pending`, and works out what their budgets allow.
  void settle(const kube::ObjectKey& left_pending = {});

  // The pod itself, or a workload's newest, which has been through every webhook, or else its template.
  Result<kube::PodPtr> example_of(const std::string& kind, const kube::ObjectKey& key) const;

  std::vector<kube::PodPtr> pods_under(const kube::DisruptionBudget& budget) const;

  // Puts the pod on the node, as ready.
  void start_pod(kube::Pod pod, const std::string& node);

  // With the taint that the node controller would add.
  void cordon(kube::Node node);

  kube::Cluster cluster;
  placement::Planner planner{cluster};
  std::vector<std::string> notes;
  std::set<kube::ObjectKey> budgets_that_let_unready_pods_go;

 private:
  struct Reader {
    kube::ApiResource kind;
    std::function<void(const Document&)> read;
  };

  struct Template {
    WorkloadManifest workload;
    bool applied = false;
  };

  // A disruption budget that has no status yet.
  struct PendingBudget {
    kube::ObjectKey budget;
    bool is_maximum = false;  // Of the pods that may go. If not, it is the minimum that must stay.
    std::function<int32_t(int32_t wanted)> share_of;
  };

  void add_node(const Document& document);
  void add_pod(const Document& document);
  void add_workload(const kube::ApiResource& kind, const Document& document);
  void add_budget(const Document& document);
  kube::PodPtr newest_pod_of(const WorkloadManifest& workload) const;
  void make_pods(const WorkloadManifest& workload);
  void place_new_pods(const kube::ObjectKey& left_pending);
  void charge_quotas();

  std::vector<Reader> readers_;
  Admission admission_;
  std::vector<Template> templates_;
  std::vector<kube::ObjectKey> new_pods_;
  std::vector<PendingBudget> pending_budgets_;
  std::vector<Skipped> skipped_;
};

// Where a question about placement gets its cluster: from manifests if there are any, or else a live one.
struct ClusterSource {
  kube::ConfigSearch cluster;
  std::vector<std::string> manifests;
  std::string scheduler_config;
};

// Whether it is a pod, or a kind whose next replica can be foreseen.
bool can_be_placed(const std::string& kind);

// One of those.
Result<kube::Reference> parse_placeable(const std::string& text);

// Reads the cluster, and fills in the namespace and real kind of `subject`. What it could not see or had to
// assume goes to `errors`.
Result<std::unique_ptr<ClusterCopy>> copy_cluster(const ClusterSource& source, kube::WorkloadId& subject,
                                                  std::ostream& errors);

}  // namespace headroom::inputs
