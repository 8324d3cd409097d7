# Prometheus rules for Headroom; see docs/monitoring.md. They need Prometheus 2.42 or later.
# Each takes the maximum over replicas, so that an alert outlasts a change of leader.
groups:
- name: headroom
  rules:
  - alert: HeadroomDown
    expr: absent(headroom_build_info)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No replica of Headroom answers Prometheus.
      description: Nothing that Headroom manages may be scaled, sized or scheduled.
      advice: Check its pods and their logs, and that Prometheus can reach --http-address.

  - alert: HeadroomLeaderless
    expr: max by (cluster, job) (headroom_leader) == 0
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: No replica of Headroom holds the Lease.
      description: The replicas of {{ $labels.job }} run, but none of them may write.
      advice: Check their logs, and that they can reach the API server and may update the Lease.

  - alert: HeadroomNodeMemoryHigh
    expr: >-
      max by (cluster, node_name)
      (headroom_node_memory_usage_bytes / (headroom_node_memory_allocatable_bytes > 0)) > 0.95
    for: 2m
    keep_firing_for: 5m
    labels: {severity: critical}
    annotations:
      summary: A node is nearly out of memory.
      description: Memory use on {{ $labels.node_name }} is at {{ $value | humanizePercentage }} of what is allocatable.
      advice: >-
        Its kubelet may soon evict pods. Raise the memory requests of those that use more than they ask for, or
        move some.

  - alert: HeadroomNodeCpuHigh
    expr: >-
      max by (cluster, node_name)
      (headroom_node_cpu_usage_cores / (headroom_node_cpu_allocatable_cores > 0)) > 0.9
    for: 10m
    keep_firing_for: 5m
    labels: {severity: warning}
    annotations:
      summary: A node is nearly out of CPU.
      description: CPU use on {{ $labels.node_name }} is at {{ $value | humanizePercentage }} of what is allocatable.
      advice: Its pods may be slowed. Raise the CPU requests of those that use more than they ask for, or add a node.

  - alert: HeadroomAutoscalerAtMaximum
    expr: >-
      max by (cluster, workload_namespace, workload_kind, workload)
      (headroom_workload_trouble{trouble="at_maximum"})
    for: 15m
    keep_firing_for: 10m
    labels: {severity: warning}
    annotations:
      summary: An autoscaler is stuck at its maximum.
      description: >-
        {{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }}
        needs more replicas than its autoscaler allows.
      advice: Raise maxReplicas, or find out why the load has grown.

  - alert: HeadroomAutoscalerWithoutMetrics
    expr: >-
      max by (cluster, workload_namespace, workload_kind, workload)
      (headroom_workload_trouble{trouble="without_metrics"})
    for: 5m
    keep_firing_for: 5m
    labels: {severity: warning}
    annotations:
      summary: An autoscaler cannot read a metric.
      description: >-
        {{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }}
        has an autoscaler that cannot read one of its metrics.
      advice: It cannot follow the load. Check the metric's name and its source, and that the pods have requests.

  - alert: HeadroomReplicasDoNotFit
    expr: >-
      max by (cluster, workload_namespace, workload_kind, workload)
      (headroom_workload_trouble{trouble="no_room"})
    for: 10m
    keep_firing_for: 5m
    labels: {severity: warning}
    annotations:
      summary: An autoscaler's new replicas do not fit.
      description: >-
        {{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }}
        needs replicas for which no node has room.
      advice: Add nodes, lower the pods' requests, or loosen the rules on where they may run.

  - alert: HeadroomForecastPoor
    expr: >-
      max by (cluster, workload_namespace, workload_kind, workload)
      (headroom_workload_trouble{trouble="poor_forecast"})
    for: 30m
    keep_firing_for: 30m
    labels: {severity: info}
    annotations:
      summary: A forecast has gone bad.
      description: >-
        {{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }}
        has a forecast that is too poor to act on.
      advice: Scaling is reactive until it improves. If the load has no pattern, use a schedule or a lower target.

  - alert: HeadroomMemoryOnlyGrows
    expr: >-
      max by (cluster, workload_namespace, workload_kind, workload)
      (headroom_workload_trouble{trouble="growing_memory"})
    for: 5m
    keep_firing_for: 15m
    labels: {severity: warning}
    annotations:
      summary: A pod's memory only grows.
      description: >-
        {{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }}
        has a pod whose memory has kept growing for hours.
      advice: Look for a leak, or a cache with no bound, before the pod is killed for lack of memory.

  - alert: HeadroomPodUnlikeSiblings
    expr: >-
      max by (cluster, workload_namespace, workload_kind, workload)
      (headroom_workload_trouble{trouble="unlike_siblings"})
    for: 5m
    keep_firing_for: 15m
    labels: {severity: info}
    annotations:
      summary: A pod is unlike its siblings.
      description: >-
        {{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }}
        has a pod that uses far more or less than the others.
      advice: Check the pod's logs, its node, and how work is spread over the replicas.

  - alert: HeadroomUsageOutsideBand
    expr: >-
      max by (cluster, workload_namespace, workload_kind, workload)
      (headroom_workload_trouble{trouble="outside_band"})
    for: 5m
    keep_firing_for: 15m
    labels: {severity: info}
    annotations:
      summary: A workload's usage is outside its forecast band.
      description: >-
        {{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }}
        uses far more or less than it usually does at this time.
      advice: Check for a release, or a change in traffic, at that time.
