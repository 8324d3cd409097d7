# What the sandbox runs beside examples/web.yaml and examples/worker.yaml. The annotations set a workload's
# load: its cores in all, and the memory of each pod.
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: data}}
---
# Predictive, with two weeks of history. Its load follows the time of day.
apiVersion: apps/v1
kind: Deployment
metadata: {name: storefront, namespace: shop, annotations: {sandbox.headroom.dev/memory: 1100Mi}}
spec:
  replicas: 8
  selector: {matchLabels: {app: storefront}}
  template:
    metadata: {labels: {app: storefront}}
    spec:
      schedulerName: headroom
      containers: [{name: app, image: example.com/storefront, resources: {requests: {cpu: 1, memory: 2Gi}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: storefront
  namespace: shop
  annotations: {headroom.dev/predictive: enabled, headroom.dev/lead-time: 30m}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: storefront}
  minReplicas: 3
  maxReplicas: 16
  metrics:
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
---
# Needs more replicas than its HPA allows.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: shop
  annotations: {sandbox.headroom.dev/cpu: "3.4", sandbox.headroom.dev/memory: 1600Mi}
spec:
  replicas: 3
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      schedulerName: headroom
      containers: [{name: app, image: example.com/checkout, resources: {requests: {cpu: 1, memory: 2Gi}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: checkout, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: checkout}
  minReplicas: 2
  maxReplicas: 4
  metrics:
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}
---
# Requests far more than it uses. Its VPA only advises.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: search
  namespace: data
  annotations: {sandbox.headroom.dev/cpu: "1.5", sandbox.headroom.dev/memory: 3Gi}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      schedulerName: headroom
      containers: [{name: index, image: example.com/search, resources: {requests: {cpu: 2500m, memory: 8Gi}}}]
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: search, namespace: data}
spec:
  targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: search}
  updatePolicy: {updateMode: "Off"}
---
# Keeps its node's CPU above 90%, and no other node may take the replica that its HPA adds.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: transcoder
  namespace: data
  annotations: {sandbox.headroom.dev/cpu: "3.65", sandbox.headroom.dev/memory: 9Gi}
spec:
  selector: {matchLabels: {app: transcoder}}
  template:
    metadata: {labels: {app: transcoder}}
    spec:
      schedulerName: headroom
      nodeSelector: {pool: media}
      tolerations: [{key: pool, value: media}]
      containers: [{name: app, image: example.com/transcoder, resources: {requests: {cpu: 3, memory: 10Gi}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: transcoder, namespace: data}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: transcoder}
  maxReplicas: 4
  metrics:
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}
---
# Its HPA asks for a metric that nothing serves.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mailer
  namespace: shop
  annotations: {sandbox.headroom.dev/cpu: "0.3", sandbox.headroom.dev/memory: 300Mi}
spec:
  replicas: 2
  selector: {matchLabels: {app: mailer}}
  template:
    metadata: {labels: {app: mailer}}
    spec:
      schedulerName: headroom
      containers: [{name: app, image: example.com/mailer, resources: {requests: {cpu: 250m, memory: 512Mi}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: mailer, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: mailer}
  maxReplicas: 6
  metrics:
  - {type: External, external: {metric: {name: mails_queued}, target: {type: AverageValue, averageValue: "30"}}}
---
# Fits on no node.
apiVersion: apps/v1
kind: Deployment
metadata: {name: trainer, namespace: data}
spec:
  selector: {matchLabels: {app: trainer}}
  template:
    metadata: {labels: {app: trainer}}
    spec:
      schedulerName: headroom
      containers: [{name: app, image: example.com/trainer, resources: {requests: {cpu: 6, memory: 12Gi}}}]
