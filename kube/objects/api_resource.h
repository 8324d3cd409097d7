#pragma once

#include <string>
#include <string_view>

#include "kube/objects/meta.h"

namespace headroom::kube {

// Where the objects of one kind live in the API.
struct ApiResource {
  std::string group;
  std::string version;
  std::string plural;
  std::string kind;

  std::string api_version() const { return group.empty() ? version : group + "/" + version; }
  std::string qualified_name() const { return group.empty() ? plural : plural + "." + group; }

  // A key with no name gives the collection's path, and one with no namespace spans all namespaces.
  std::string path(const ObjectKey& key = {}, std::string_view subresource = {}) const;
};

inline const ApiResource kPods{"", "v1", "pods", "Pod"};
inline const ApiResource kNodes{"", "v1", "nodes", "Node"};
inline const ApiResource kNamespaces{"", "v1", "namespaces", "Namespace"};
inline const ApiResource kEvents{"", "v1", "events", "Event"};
inline const ApiResource kConfigMaps{"", "v1", "configmaps", "ConfigMap"};
inline const ApiResource kSecrets{"", "v1", "secrets", "Secret"};
inline const ApiResource kReplicationControllers{"", "v1", "replicationcontrollers", "ReplicationController"};
inline const ApiResource kDeployments{"apps", "v1", "deployments", "Deployment"};
inline const ApiResource kReplicaSets{"apps", "v1", "replicasets", "ReplicaSet"};
inline const ApiResource kStatefulSets{"apps", "v1", "statefulsets", "StatefulSet"};
inline const ApiResource kDaemonSets{"apps", "v1", "daemonsets", "DaemonSet"};
inline const ApiResource kJobs{"batch", "v1", "jobs", "Job"};
inline const ApiResource kCronJobs{"batch", "v1", "cronjobs", "CronJob"};
inline const ApiResource kLeases{"coordination.k8s.io", "v1", "leases", "Lease"};
inline const ApiResource kApiServices{"apiregistration.k8s.io", "v1", "apiservices", "APIService"};
inline const ApiResource kMutatingWebhooks{"admissionregistration.k8s.io", "v1",
                                           "mutatingwebhookconfigurations", "MutatingWebhookConfiguration"};
inline const ApiResource kHpas{"autoscaling", "v2", "horizontalpodautoscalers", "HorizontalPodAutoscaler"};
inline const ApiResource kAutoscalers{"headroom.dev", "v1alpha1", "autoscalers", "Autoscaler"};

// The name that Headroom's writes carry in managedFields.
constexpr std::string_view kFieldManager = "headroom";

}  // namespace headroom::kube
