{{- if .Values.metricsAdapter.serve.external }}
{{ include "headroom.apiService" (list $ "v1beta1" "external.metrics.k8s.io" 100) }}
{{- end }}
