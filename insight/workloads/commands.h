#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kube/cluster/workload_id.h"
#include "kube/objects/autoscaling/autoscaler.h"

// Commands that are printed to be pasted, alone or as the steps of a remedy.
namespace headroom::insight {

// "kubectl VERB KIND/NAME -n NAMESPACE ARGUMENTS". It is empty if a name would mean something to a shell, as
// that of a pod's owner may.
std::string kubectl(std::string_view verb, const kube::WorkloadId& object, std::string_view arguments);

// The same for an HPA or an Autoscaler.
std::string kubectl(std::string_view verb, const kube::Autoscaler& object, std::string_view arguments);

// The API version of a custom kind is not known, and is left empty.
kube::Reference reference_to(const kube::WorkloadId& workload);

// "headroom VERB KIND/NAME -n NAMESPACE".
std::string headroom_command(std::string_view verb, const kube::WorkloadId& workload);

// Gives each program of a command line the user's --kubeconfig and --context, which `flags` has.
std::string on_cluster(std::string_view command, std::string_view flags);

struct SuggestedSteps {
  std::string what;                   // A clause.
  std::vector<std::string> commands;  // In order. None where a command would be undone.
};

// An owner, such as KEDA's ScaledObject, puts back an HPA that is changed or deleted.
bool is_owned(const kube::Autoscaler& autoscaler);

// Whether a metric of the spec is one that Headroom answers from its own forecasts.
bool scales_on_forecasts(const kube::AutoscalerSpec& spec);

// By the object alone: whether it is an HPA whose status Headroom does not write.
bool is_left_to_another(const kube::Autoscaler& autoscaler);

// What makes Headroom the one that scales for such an HPA. The HPA is deleted only once Headroom has shown
// that it will take over. `release` is the Helm release, if it is known that its hpa.mode must be raised.
SuggestedSteps steps_to_adopt(const kube::Autoscaler& hpa,
                              const std::optional<kube::ObjectKey>& release = {});

// What turns prediction on. `managed` tells whether Headroom scales for it already.
SuggestedSteps steps_to_predict(const kube::Autoscaler& autoscaler, bool managed,
                                const std::optional<kube::ObjectKey>& release = {});

}  // namespace headroom::insight
