{{- if include "headroom.webhook" . }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "headroom.clusterMetadata" "headroom" }}
webhooks:
- name: pods.headroom.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service: { {{- include "headroom.service" . }}, path: /mutate-pods}
  rules:
  - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
  {{- with .Values.webhook.namespaceSelector }}
  namespaceSelector: {{ toJson . }}
  {{- end }}
  # Headroom's own pods never wait for Headroom. While it is down, others are admitted as they are written.
  objectSelector:
    matchExpressions: [{key: app.kubernetes.io/name, operator: NotIn, values: [headroom]}]
  failurePolicy: Ignore
  timeoutSeconds: 3
  # For the sidecars that a later webhook injects.
  reinvocationPolicy: IfNeeded
  # An event, where colocation must leave a pod as it is.
  sideEffects: NoneOnDryRun
{{- end }}
