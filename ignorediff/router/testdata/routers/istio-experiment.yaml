# One experiment Service has a name in advance, and one does not.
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
        istio:
          virtualService: {name: cart, routes: [web]}
          destinationRule: {name: cart, stableSubsetName: stable, canarySubsetName: canary}
      steps:
        - experiment:
            duration: 5m
            templates:
              - {name: baseline, specRef: stable, weight: 5}
              - {name: trial, specRef: canary, weight: 5, service: {name: cart-trial}}
        - setWeight: 20
        - pause: {duration: 2m}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: cart
  namespace: shop
spec:
  hosts: [cart]
  http:
    - name: web
      timeout: 5s
      route:
        - {destination: {host: cart-stable}, weight: 100}
        - {destination: {host: cart-canary}, weight: 0}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: cart
  namespace: shop
spec:
  host: cart
  subsets:
    - {name: stable, labels: {app: cart}}
    - {name: canary, labels: {app: cart}}
