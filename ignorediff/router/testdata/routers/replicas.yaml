# An HPA and a scaled-down workload, and KEDA on a Rollout with no replicas in Git.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: cart
  namespace: shop
spec:
  replicas: 2
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: cart, scaleDown: progressively}
  strategy: {canary: {steps: [{setWeight: 50}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  namespace: shop
spec:
  replicas: 2
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers: [{name: cart, image: "cart:1"}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: cart
  namespace: shop
spec:
  scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: cart}
  maxReplicas: 9
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: till
  namespace: shop
spec:
  strategy: {canary: {steps: [{setWeight: 50}]}}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: till
  namespace: shop
spec:
  scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: till}
