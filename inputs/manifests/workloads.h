#pragma once

#include <functional>
#include <string>
#include <vector>

#include "inputs/manifests/admission.h"
#include "inputs/manifests/documents.h"
#include "inputs/manifests/manifests.h"

namespace headroom::inputs {

bool has_pod_template(const Document& document);

// Whether it has a template of pods, whatever it does with it.
bool makes_pods(const Document& document);

// Whether any is a pod from a cluster. The cluster's Jobs and DaemonSets then have their pods among them.
bool has_applied_pods(const std::vector<Document>& documents);

// Whether it makes pods, and none of its pods are in the files.
bool lacks_pods(const Document& document, bool files_have_applied_pods);

// Runs `add` if the object is of a custom kind that keeps some replicas of a pod template, as an Argo Rollout
// does. An error follows "is skipped: ", and says why it is none, or what `add` threw.
Result<> try_custom_workload(const Document& document, const std::function<void()>& add);

kube::ApiResource resource_of(const kube::Reference& id);

// Admits a workload of a built-in kind, or of a custom one that has a pod template. Throws DecodeError.
WorkloadManifest admit_workload(const Document& document, const Admission& admission);

bool is_offline_job(const Document& document);
JobManifest admit_job(const Document& document, const Admission& admission);

// A workload that KEDA scales.
struct KedaTarget {
  std::string scaled_object;
  kube::Reference workload;
};

// The target of a ScaledObject, or of the HPA that KEDA makes for one. Throws DecodeError.
std::optional<KedaTarget> keda_target_of(const Document& document);

bool is_target(const WorkloadManifest& workload, const std::string& ns, const kube::Reference& reference);

constexpr size_t kMostNamed = 10;

// For a message: the first few, and a count of the rest.
std::string some_of(std::vector<std::string> names);

// Counts the skipped documents by kind, and names those whose absence changes an answer. Pods matter only
// among real nodes.
std::vector<std::string> notes_on(const std::vector<Skipped>& skipped, bool has_nodes);

// To end a message that says that there is no workload `name`. Empty if nothing of that name was skipped.
std::string skipped_text(const std::vector<Skipped>& skipped, const std::string& name);

}  // namespace headroom::inputs
