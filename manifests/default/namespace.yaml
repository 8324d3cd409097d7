apiVersion: v1
kind: Namespace
metadata:
  name: headroom-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
