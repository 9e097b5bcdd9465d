# The canary subset has no labels in Git, and a third subset keeps its weight from Git.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: cart
  namespace: shop
spec:
  strategy:
    canary:
      trafficRouting:
        istio:
          virtualService: {name: cart, routes: [web]}
          destinationRule: {name: cart, stableSubsetName: stable, canarySubsetName: canary, additionalSubsetNames: [legacy]}
      steps:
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
      route:
        - {destination: {host: cart, subset: stable}, weight: 95}
        - {destination: {host: cart, subset: canary}, weight: 0}
        - {destination: {host: cart, subset: legacy}, weight: 5}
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
    - {name: canary, trafficPolicy: {tls: {mode: ISTIO_MUTUAL}}}
