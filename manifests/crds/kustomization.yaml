# These stand apart from ../default, so that `kubectl delete -k` of that one keeps them and their objects.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [crds.yaml]
