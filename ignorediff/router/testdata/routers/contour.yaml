# Only routes that hold the canary get weights.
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
        plugins:
          argoproj-labs/contour: {httpProxies: [cart]}
      steps:
        - setWeight: 20
        - pause: {duration: 2m}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: cart
  namespace: shop
spec:
  routes:
    - conditions: [{prefix: /admin}]
      services: [{name: cart-stable, port: 80, weight: 100}]
    - conditions: [{prefix: /}]
      services:
        - {name: cart-stable, port: 80, weight: 100}
        - {name: cart-canary, port: 80, weight: 0}
