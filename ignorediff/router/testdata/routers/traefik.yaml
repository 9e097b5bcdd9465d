# Two Rollouts on one object.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: cart
  namespace: shop
spec:
  strategy:
    canary:
      stableService: cart-stable
      canaryService: cart-canary
      trafficRouting:
        traefik: {weightedTraefikServiceName: split}
      steps:
        - setWeight: 20
        - pause: {duration: 2m}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: till
  namespace: shop
spec:
  strategy:
    canary:
      stableService: till-stable
      canaryService: till-canary
      trafficRouting:
        traefik: {weightedTraefikServiceName: split}
      steps:
        - setWeight: 20
        - pause: {duration: 2m}
---
apiVersion: traefik.io/v1alpha1
kind: TraefikService
metadata:
  name: split
  namespace: shop
spec:
  weighted:
    services:
      - {name: cart-stable, port: 80, weight: 100}
      - {name: cart-canary, port: 80, weight: 0}
      - {name: archive, port: 80, weight: 3}
      - {name: till-stable, port: 80, weight: 100}
      - {name: till-canary, port: 80, weight: 0}
