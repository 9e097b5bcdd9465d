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
          solo-io/glooplatform: {routeTableSelector: {name: shop}}
      steps:
      - setHeaderRoute: {name: testers, match: [{headerName: x-tester, headerValue: {exact: "yes"}}]}
---
apiVersion: networking.gloo.solo.io/v2
kind: RouteTable
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      destinations service=stable&service=stable service=canary
      routes name=testers
      weights service=stable service=canary,stable
      end
spec:
  http:
  - forwardTo:
      destinations:
      - {ref: {name: docs}}
  - forwardTo:
      destinations:
      - {ref: {name: stable}}
