# A header route and a mirror route go in front of those in Git.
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
        managedRoutes: [{name: shadow}, {name: testers}]
        istio: {virtualService: {name: cart, routes: [web]}}
      steps:
        - setHeaderRoute: {name: testers, match: [{headerName: x-beta, headerValue: {exact: '1'}}]}
        - setMirrorRoute: {name: shadow, match: [{method: {exact: GET}}]}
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
