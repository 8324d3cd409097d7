# The app of `./dev demo`. One annotation makes its HPA predictive.
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 8
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers:
      - name: shop
        image: example.com/shop
        resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: shop
  annotations:
    headroom.dev/predictive: enabled
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  minReplicas: 3
  maxReplicas: 100
  metrics:
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 75}}}
