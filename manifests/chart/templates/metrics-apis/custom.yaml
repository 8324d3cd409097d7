{{- if .Values.metricsAdapter.serve.custom }}
{{ include "headroom.apiService" (list $ "v1beta2" "custom.metrics.k8s.io" 200) }}
{{ include "headroom.apiService" (list $ "v1beta1" "custom.metrics.k8s.io" 100) }}
{{- end }}
