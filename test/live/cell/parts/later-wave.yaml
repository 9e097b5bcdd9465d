apiVersion: v1
kind: ConfigMap
metadata:
  name: after-release
  annotations: {argocd.argoproj.io/sync-wave: "1"}
data: {image: "web:v1"}
