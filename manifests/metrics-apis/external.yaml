# A cluster has room for one of these. If KEDA has it now, give Headroom --forward-metrics first.
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.external.metrics.k8s.io}
spec:
  group: external.metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: false
  service: {namespace: kube-system, name: headroom, port: 443}
