#
# Deployment shop/cart
#   spec.replicas
--- # resting
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  namespace: shop
spec:
  replicas: 0
  selector:
    matchLabels:
      app: cart
  template:
    metadata:
      labels:
        app: cart
    spec:
      containers:
      - image: cart:1
        name: cart
#
# Rollout shop/cart
#   spec.replicas
--- # resting
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: cart
  namespace: shop
spec:
  replicas: 5
  strategy:
    canary:
      steps:
      - setWeight: 50
  workloadRef:
    apiVersion: apps/v1
    kind: Deployment
    name: cart
    scaleDown: progressively
#
# Rollout shop/till
#   spec.replicas
--- # resting
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: till
  namespace: shop
spec:
  replicas: 3
  strategy:
    canary:
      steps:
      - setWeight: 50
