apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
spec:
  strategy:
    canary:
      stableService: stable
      canaryService: canary
      trafficRouting:
        managedRoutes: [{name: testers}]
        plugins:
          argoproj-labs/gatewayAPI: {httpRoute: shop, grpcRoute: shop, tcpRoute: shop, tlsRoute: shop}
      steps:
      - setHeaderRoute: {name: testers, match: [{headerName: x-tester, headerValue: {exact: "yes"}}]}
      - experiment: {templates: [{name: trial, specRef: canary, weight: 20}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      backends backend=canary,stable name=~shop-[a-z0-9]+(-[0-9]+){2,3}-trial
      labels rollouts.argoproj.io/gatewayapi-canary
      rules name=~testers(-[0-9]+)?
      weights * name=canary,stable
      end
spec:
  parentRefs: [{name: public}]
  rules:
  - backendRefs:
    - {name: stable, port: 80, weight: 100}
    - {name: canary, port: 80, weight: 0}
  - matches: [{path: {value: /docs}}]
    backendRefs:
    - {name: docs, port: 80, weight: 1}
  - matches: [{path: {value: /api}}]
    backendRefs:
    - {name: stable, port: 8080, weight: 100}
    - {name: canary, port: 8080, weight: 0}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      labels rollouts.argoproj.io/gatewayapi-canary
      rules name=~testers(-[0-9]+)?
      weights * name=canary,stable
      end
spec:
  parentRefs: [{name: public}]
  rules:
  - backendRefs:
    - {name: stable, port: 80, weight: 100}
    - {name: canary, port: 80, weight: 0}
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: TCPRoute
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      labels rollouts.argoproj.io/gatewayapi-canary
      weights * name=canary,stable
      end
spec:
  parentRefs: [{name: public}]
  rules:
  - backendRefs:
    - {name: stable, port: 80, weight: 100}
    - {name: canary, port: 80, weight: 0}
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: TLSRoute
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      labels rollouts.argoproj.io/gatewayapi-canary
      weights * name=canary,stable
      end
spec:
  parentRefs: [{name: public}]
  rules:
  - backendRefs:
    - {name: stable, port: 80, weight: 100}
    - {name: canary, port: 80, weight: 0}
