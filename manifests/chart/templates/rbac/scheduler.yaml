{{- if .Values.scheduler.enabled }}
{{ include "headroom.clusterRole" (list $ "scheduler") }}
{{ include "headroom.rules.placement" . }}
{{ include "headroom.rules.events" . }}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
- {apiGroups: [""], resources: [pods/binding], verbs: [create]}
- {apiGroups: [""], resources: [pods/status, persistentvolumes, persistentvolumeclaims], verbs: [patch]}
# Only the pods that it preempts.
- {apiGroups: [""], resources: [pods], verbs: [delete]}
{{- end }}
