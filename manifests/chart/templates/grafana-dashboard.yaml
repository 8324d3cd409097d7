{{- if .Values.grafanaDashboard.enabled }}
apiVersion: v1
kind: ConfigMap
{{ include "headroom.labelledMetadata" (list $ "headroom-grafana-dashboard" .Values.grafanaDashboard.labels) }}
data:
  headroom.json: |
    {{- .Files.Get "files/grafana-dashboard.json" | trim | nindent 4 }}
{{- end }}
