# How the API server reaches `headroom run --https-address=:8443`.
apiVersion: v1
kind: Service
metadata: {name: headroom, namespace: kube-system}
spec:
  selector: {app.kubernetes.io/name: headroom}
  ports: [{name: https, port: 443, targetPort: 8443}]
