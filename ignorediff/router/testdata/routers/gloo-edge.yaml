# A VirtualService with weights in Git, and a RouteTable whose single destination is rewritten.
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
          solo-io/glooedge: {virtualService: {name: front, namespace: gloo}, routes: [cart]}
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
        plugins:
          solo-io/glooedge: {routeTable: {labels: {app: till}}}
      steps:
        - setWeight: 20
        - pause: {duration: 2m}
---
apiVersion: gateway.solo.io/v1
kind: VirtualService
metadata:
  name: front
  namespace: gloo
spec:
  virtualHost:
    routes:
      - name: cart
        routeAction:
          multi:
            destinations:
              - {destination: {upstream: {name: Cart-Stable}}, weight: 100}
              - {destination: {upstream: {name: cart-canary}}, weight: 0}
      - name: home
        routeAction: {single: {upstream: {name: home}}}
---
apiVersion: gateway.solo.io/v1
kind: RouteTable
metadata:
  name: till
  namespace: shop
  labels: {app: till}
spec:
  routes:
    - matchers: [{prefix: /till}]
      routeAction: {single: {upstream: {name: till-stable}}}
