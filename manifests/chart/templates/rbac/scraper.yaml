{{- if include "headroom.readsKubelets" . }}
# Every kubelet sees this account's token, so it may do nothing else.
apiVersion: v1
kind: ServiceAccount
{{ include "headroom.metadata" (list $ "headroom-scraper") }}
{{ include "headroom.clusterRole" (list $ "scraper" "headroom-scraper") }}
- {apiGroups: [""], resources: [nodes/metrics, nodes/stats], verbs: [get]}
{{ include "headroom.role" (list $ "scraper-token") }}
- {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [headroom-scraper], verbs: [create]}
{{- end }}
