apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "headroom.metadata" (list $ "headroom") }}
spec:
  # With these two, neither a lone replica nor a broken one holds up a drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { {{- include "headroom.label" . -}} }
