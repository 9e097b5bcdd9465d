# All four kinds of route: by name, by list and by selector.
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
          argoproj-labs/gatewayAPI:
            httpRoute: web
            grpcRoutes: [{name: rpc}]
            tcpRouteSelector: {matchExpressions: [{key: app, operator: In, values: [cart]}]}
            tlsRoutes: [{name: secure}]
      steps:
        - setHeaderRoute: {name: testers, match: [{headerName: x-beta, headerValue: {exact: '1'}}]}
        - experiment:
            duration: 5m
            templates:
              - {name: baseline, specRef: stable, weight: 5}
              - {name: trial, specRef: canary, weight: 5, service: {name: cart-trial}}
        - setWeight: 20
        - pause: {duration: 2m}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: web
  namespace: shop
spec:
  parentRefs: [{name: public}]
  rules:
    - backendRefs:
        - {name: cart-stable, port: 80, weight: 100}
        - {name: cart-canary, port: 80, weight: 0}
    - matches: [{path: {value: /static}}]
      backendRefs: [{name: assets, port: 80, weight: 1}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata:
  name: rpc
  namespace: shop
spec:
  parentRefs: [{name: public}]
  rules:
    - backendRefs:
        - {name: cart-stable, port: 80, weight: 100}
        - {name: cart-canary, port: 80, weight: 0}
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: TCPRoute
metadata:
  name: raw
  namespace: shop
  labels: {app: cart}
spec:
  parentRefs: [{name: public}]
  rules:
    - backendRefs:
        - {name: cart-stable, port: 80, weight: 100}
        - {name: cart-canary, port: 80, weight: 0}
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: TCPRoute
metadata:
  name: unrelated
  namespace: shop
  labels: {app: till}
spec:
  parentRefs: [{name: public}]
  rules:
    - backendRefs:
        - {name: cart-stable, port: 80, weight: 100}
        - {name: cart-canary, port: 80, weight: 0}
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: TLSRoute
metadata:
  name: secure
  namespace: shop
spec:
  parentRefs: [{name: public}]
  rules:
    - backendRefs:
        - {name: cart-stable, port: 80, weight: 100}
        - {name: cart-canary, port: 80, weight: 0}
