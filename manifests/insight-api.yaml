# Lets `headroom explain` and `headroom status` ask Headroom through the API server. Headroom fills in the caBundle.
# Delete it along with Headroom: no namespace finishes deleting while an APIService does not answer.
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.insight.headroom.dev}
spec:
  group: insight.headroom.dev
  version: v1alpha1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: false
  service: {namespace: kube-system, name: headroom, port: 443}
---
# Whoever may view a namespace may ask about its workloads.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-insight-reader
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
- {apiGroups: [insight.headroom.dev], resources: [autoscaledworkloads, explanations], verbs: [get, list]}
