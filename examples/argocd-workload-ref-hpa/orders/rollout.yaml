apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: orders
spec:
  replicas: 4
  selector:
    matchLabels:
      app: orders
  workloadRef:
    apiVersion: apps/v1
    kind: Deployment
    name: orders
    scaleDown: onsuccess
  strategy:
    canary:
      steps:
        - setWeight: 25
        - pause:
            duration: 5m
