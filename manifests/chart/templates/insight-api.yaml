{{- if include "headroom.insightApi" . }}
{{ include "headroom.apiService" (list $ "v1alpha1" "insight.headroom.dev" 100) }}
---
# Whoever may view a namespace may run `headroom explain` and `headroom status` in it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "headroom.viewMetadata" "headroom-insight-reader" }}
rules:
- {apiGroups: [insight.headroom.dev], resources: [autoscaledworkloads, explanations], verbs: [get, list]}
{{- end }}
