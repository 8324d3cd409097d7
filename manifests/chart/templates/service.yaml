apiVersion: v1
kind: Service
{{ include "headroom.metadata" (list $ "headroom") }}
spec:
  selector: { {{- include "headroom.label" . -}} }
  ports:
  - {name: http, port: {{ .Values.ports.http }}, targetPort: http, protocol: TCP}
  {{- if include "headroom.httpsPort" . }}
  - {name: https, port: {{ .Values.ports.service }}, targetPort: https, protocol: TCP}
  {{- end }}
