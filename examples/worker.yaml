# The sandbox's example of a VPA. Its pods use more than they request.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  annotations: {sandbox.headroom.dev/cpu: "1"}
spec:
  replicas: 2
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      schedulerName: headroom
      containers:
      - name: app
        image: example.com/worker
        resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 192Mi}}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: worker}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  updatePolicy: {updateMode: InPlaceOrRecreate}
  resourcePolicy:
    containerPolicies:
    - {containerName: app, maxAllowed: {cpu: 2, memory: 4Gi}}
