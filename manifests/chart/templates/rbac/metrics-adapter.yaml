{{- if include "headroom.adapter" . }}
{{ include "headroom.clusterRole" (list $ "metrics-adapter") }}
- {apiGroups: [""], resources: [pods, nodes], verbs: [list, watch]}
# What no source of its own has, it asks the cluster or another adapter for.
{{ include "headroom.rules.metrics" . }}
# To select objects by their labels. Other kinds go in extraRules.
- {apiGroups: [""], resources: [namespaces, services, replicationcontrollers, persistentvolumeclaims], verbs: [list]}
- {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [list]}
- {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list]}
{{- end }}
