{{/* A cluster has one Headroom, so names are fixed, and Helm refuses a second release. */}}

{{- define "headroom.label" -}}
app.kubernetes.io/name: headroom
{{- end }}

{{/* Of an object in the release's namespace. Takes (list $ NAME). */}}
{{- define "headroom.metadata" -}}
metadata:
  name: {{ index . 1 }}
  namespace: {{ (first .).Release.Namespace | quote }}
  labels: { {{- include "headroom.label" . -}} }
{{- end }}

{{/* The same, for one that another program finds by its labels. Takes (list $ NAME LABELS). */}}
{{- define "headroom.labelledMetadata" -}}
metadata:
  name: {{ index . 1 }}
  namespace: {{ (first .).Release.Namespace | quote }}
  labels: {{ merge (include "headroom.label" . | fromYaml) (last .) | toJson }}
{{- end }}

{{/* Of an object in no namespace. Takes its name. */}}
{{- define "headroom.clusterMetadata" -}}
metadata:
  name: {{ . }}
  labels: { {{- include "headroom.label" . -}} }
{{- end }}

{{/* Deleting a CRD would delete its objects. These stop Helm, Argo CD and Flux from doing so. */}}
{{- define "headroom.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Delete=false,Prune=false
kustomize.toolkit.fluxcd.io/prune: disabled
{{- end }}

{{/* Takes (list $ ACCOUNT). */}}
{{- define "headroom.subjects" -}}
subjects: [{kind: ServiceAccount, name: {{ index . 1 }}, namespace: {{ (first .).Release.Namespace | quote }}}]
{{- end }}

{{/* Gives Headroom the rules that follow, in the whole cluster. Takes (list $ ROLE), and may take another account. */}}
{{- define "headroom.clusterRole" -}}
{{- $name := printf "headroom-%s" (index . 1) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "headroom.clusterMetadata" $name }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
{{ include "headroom.subjects" (list (first .) (index (append . "headroom") 2)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "headroom.clusterMetadata" $name }}
rules:
{{- end }}

{{/* The same in the release's namespace. Takes (list $ ROLE). */}}
{{- define "headroom.role" -}}
{{- $name := printf "headroom-%s" (index . 1) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "headroom.metadata" (list (first .) $name) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
{{ include "headroom.subjects" (list (first .) "headroom") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "headroom.metadata" (list (first .) $name) }}
rules:
{{- end }}

{{/* Headroom fills in the caBundle. The chart never names that field, so nothing that applies the chart fights over it. */}}
{{- define "headroom.service" -}}
namespace: {{ .Release.Namespace | quote }}, name: headroom, port: {{ .Values.ports.service }}
{{- end }}

{{/* Takes (list $ VERSION GROUP PRIORITY). */}}
{{- define "headroom.apiService" -}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
{{ include "headroom.clusterMetadata" (printf "%s.%s" (index . 1) (index . 2)) }}
spec:
  group: {{ index . 2 }}
  version: {{ index . 1 }}
  groupPriorityMinimum: 100
  versionPriority: {{ index . 3 }}
  service: { {{- include "headroom.service" (first .) -}} }
{{- end }}

{{/* Of a ClusterRole whose rules join the built-in roles view, edit and admin. Takes its name. */}}
{{- define "headroom.viewMetadata" -}}
metadata:
  name: {{ . }}
  labels: { {{- include "headroom.label" . }}, rbac.authorization.k8s.io/aggregate-to-view: "true"}
{{- end }}
