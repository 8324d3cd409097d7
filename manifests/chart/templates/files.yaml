{{- if include "headroom.hasFiles" . }}
apiVersion: v1
kind: ConfigMap
{{ include "headroom.metadata" (list $ "headroom") }}
data:
  {{- with .Values.scheduler.config }}
  {{- $header := dict "apiVersion" "kubescheduler.config.k8s.io/v1" "kind" "KubeSchedulerConfiguration" }}
  scheduler.yaml: |
    {{- merge (deepCopy .) $header | toYaml | nindent 4 }}
  {{- end }}
  {{- with .Values.prometheus.rules }}
  rules.yaml: |
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
