#pragma once

#include <vector>

#include "simulator/manifests.h"
#include "simulator/manifests/admission.h"
#include "simulator/manifests/documents.h"

namespace headroom::simulator {

bool has_pod_template(const Document& document);

// Of a built-in kind, or a custom one that has a pod template. Throws DecodeError.
Workload admit_workload(const Document& document, const Admission& admission);

bool is_offline_job(const Document& document);
Job admit_job(const Document& document, const Admission& admission);

bool is_target(const Workload& workload, const std::string& ns, const kube::Reference& reference);

// Whether one of the workloads controls this pod or ReplicaSet, itself or through a ReplicaSet.
bool is_controlled(const kube::ObjectMeta& meta, const std::vector<Workload>& workloads);

}  // namespace headroom::simulator
