# Has the API server show each new pod to `headroom run --https-address`, which fills in the caBundle.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: headroom}
webhooks:
- name: pods.headroom.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service: {namespace: kube-system, name: headroom, path: /mutate-pods, port: 443}
  rules:
  - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
  # While Headroom is down, pods are admitted as they are written.
  failurePolicy: Ignore
  timeoutSeconds: 3
  # For the sidecars that a later webhook injects.
  reinvocationPolicy: IfNeeded
  sideEffects: None
