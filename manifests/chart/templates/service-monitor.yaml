{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "headroom.labelledMetadata" (list $ "headroom" .Values.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels: { {{- include "headroom.label" . -}} }
  endpoints: [{port: http, path: /metrics, interval: 30s}]
{{- end }}
