# The plugin adds the canary destination that Git lacks, and a header route.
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
        managedRoutes: [{name: testers}]
        plugins:
          solo-io/glooplatform:
            routeTableSelector: {name: front}
            routeSelector: {labels: {tier: web}}
      steps:
        - setHeaderRoute: {name: testers, match: [{headerName: x-beta, headerValue: {exact: '1'}}]}
        - setWeight: 20
        - pause: {duration: 2m}
---
apiVersion: networking.gloo.solo.io/v2
kind: RouteTable
metadata:
  name: front
  namespace: shop
spec:
  http:
    - name: web
      labels: {tier: web}
      forwardTo:
        destinations: [{ref: {name: cart-stable}, port: {number: 80}, weight: 100}]
    - name: admin
      labels: {tier: admin}
      forwardTo:
        destinations: [{ref: {name: cart-stable}, port: {number: 80}, weight: 100}]
