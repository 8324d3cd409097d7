# An identity for `headroom run`, with all that it needs and no more.
apiVersion: v1
kind: ServiceAccount
metadata: {name: headroom, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: headroom}
rules:
# Every component.
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
# hpa. Patching an autoscaler itself is only for its headroom.dev/recent-scales annotation.
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch, patch]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers/status], verbs: [patch]}
- {apiGroups: [headroom.dev], resources: [autoscalers], verbs: [list, watch, patch]}
- {apiGroups: [headroom.dev], resources: [autoscalers/status], verbs: [patch]}
- {apiGroups: [headroom.dev], resources: [loadhistories], verbs: [list, watch, create, update]}
- {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [list, watch]}
- {apiGroups: [""], resources: [replicationcontrollers], verbs: [list, watch]}
- {apiGroups: ["*"], resources: ["*/scale"], verbs: [get, patch]}
- {apiGroups: [metrics.k8s.io], resources: [pods, nodes], verbs: [list]}
- {apiGroups: [custom.metrics.k8s.io, external.metrics.k8s.io], resources: ["*"], verbs: [get, list]}
# metrics-adapter. Selecting objects of another kind by their labels needs the right to list that kind.
- {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list]}
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
- {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [list, watch]}
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  resourceNames:
  - v1beta1.metrics.k8s.io
  - v1beta1.custom.metrics.k8s.io
  - v1beta2.custom.metrics.k8s.io
  - v1beta1.external.metrics.k8s.io
  verbs: [patch]
# To tell where a pod fits: scheduler, hpa and vpa.
- apiGroups: [""]
  resources: [nodes, namespaces, services, persistentvolumes, persistentvolumeclaims]
  verbs: [list, watch]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments]
  verbs: [list, watch]
# vpa. Patching a VPA itself is only for its headroom.dev/rationale annotation. The Leases are the stock VPA's.
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [list, watch, patch]}
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers/status], verbs: [patch]}
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalercheckpoints], verbs: [get]}
- {apiGroups: [headroom.dev], resources: [usagehistories], verbs: [get, create, update]}
- {apiGroups: [""], resources: [limitranges, resourcequotas], verbs: [list, watch]}
- {apiGroups: [""], resources: [pods/resize], verbs: [patch]}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [vpa-admission-controller, vpa-updater]
  verbs: [get]
- {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], verbs: [list, watch]}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations]
  resourceNames: [headroom]
  verbs: [patch]
# scheduler. It deletes only the pods that it preempts.
- {apiGroups: [""], resources: [pods/binding], verbs: [create]}
- {apiGroups: [""], resources: [pods], verbs: [delete]}
- {apiGroups: [""], resources: [persistentvolumes, persistentvolumeclaims], verbs: [patch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
- {apiGroups: [""], resources: [pods/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: headroom}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom}
subjects: [{kind: ServiceAccount, name: headroom, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: headroom-lease, namespace: kube-system}
rules:
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [headroom], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: headroom-lease, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-lease}
subjects: [{kind: ServiceAccount, name: headroom, namespace: kube-system}]
---
# The Secret that holds the serving certificate, and the token for kubelets. RBAC cannot limit `create` of a
# Secret to one name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: headroom-credentials, namespace: kube-system}
rules:
- {apiGroups: [""], resources: [secrets], verbs: [create]}
- {apiGroups: [""], resources: [secrets], resourceNames: [headroom-tls], verbs: [list, watch, patch]}
- {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [headroom-scraper], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: headroom-credentials, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-credentials}
subjects: [{kind: ServiceAccount, name: headroom, namespace: kube-system}]
---
# metrics-adapter: which certificates the API server wants it to believe.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: headroom-authentication-reader, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects: [{kind: ServiceAccount, name: headroom, namespace: kube-system}]
---
# metrics-adapter: every kubelet sees this account's token, so it may do nothing else.
apiVersion: v1
kind: ServiceAccount
metadata: {name: headroom-scraper, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: headroom-scraper}
rules:
- {apiGroups: [""], resources: [nodes/metrics], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: headroom-scraper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-scraper}
subjects: [{kind: ServiceAccount, name: headroom-scraper, namespace: kube-system}]
