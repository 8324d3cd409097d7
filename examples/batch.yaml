# Offline work: it runs on what the services request and leave idle, and makes way when they need it.
apiVersion: batch/v1
kind: Job
metadata: {name: thumbnails}
spec:
  parallelism: 12
  completions: 5000
  # Being evicted is no failure of the work.
  podFailurePolicy:
    rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]
  template:
    metadata:
      labels: {app: thumbnails, headroom.dev/class: offline, sandbox.headroom.dev/runs-for: 40s}
    spec:
      schedulerName: headroom
      restartPolicy: Never
      terminationGracePeriodSeconds: 30  # Its time to save its state.
      containers:
      - name: convert
        image: example.com/thumbnails
        resources:
          requests: {cpu: 750m, memory: 1Gi}
          limits: {cpu: 1, memory: 1Gi}
