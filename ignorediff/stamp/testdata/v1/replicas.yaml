apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
  annotations:
    rollout.argoproj.io/revision: "4"
    truce.gitops/claims: |-
      v1
      annotations rollout.argoproj.io/revision
      replicas
      end
  labels:
    truce.gitops/guard: "on"
spec:
  replicas: 2
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: shop, scaleDown: progressively}
  strategy:
    canary: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      replicas
      end
spec:
  replicas: 2
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers: [{name: shop, image: "shop:1"}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: shop
spec:
  maxReplicas: 9
  scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: shop}
