apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: ledger
  annotations:
    argocd.argoproj.io/sync-wave: "0"
spec:
  replicas: 4
  workloadRef:
    apiVersion: apps/v1
    kind: Deployment
    name: ledger
  strategy:
    canary:
      steps:
        - setWeight: 25
        - pause: {duration: 10m}
        - setWeight: 50
        - pause: {duration: 10m}
