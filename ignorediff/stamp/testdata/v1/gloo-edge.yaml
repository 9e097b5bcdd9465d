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
        plugins:
          solo-io/glooedge: {virtualService: {name: shop}, routes: [both, lacking, single]}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: stock
spec:
  strategy:
    canary:
      stableService: stable
      canaryService: canary
      trafficRouting:
        plugins:
          solo-io/glooedge: {routeTable: {name: stock}, routes: [both, lacking, single]}
---
apiVersion: gateway.solo.io/v1
kind: VirtualService
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      actions name=single&single=stable
      actions name=single&upstream=stable
      destinations name=lacking&upstream=stable upstream=canary
      weights name=both,lacking,single upstream=canary,stable
      end
spec:
  virtualHost:
    routes:
    - name: both
      routeAction:
        multi:
          destinations:
          - {destination: {upstream: {name: Stable}}, weight: 100}
          - {destination: {upstream: {name: Canary}}, weight: 0}
    - name: lacking
      routeAction:
        multi:
          destinations:
          - {destination: {upstream: {name: stable}}, weight: 100}
    - name: single
      routeAction:
        single: {upstream: {name: stable}}
---
apiVersion: gateway.solo.io/v1
kind: RouteTable
metadata:
  name: stock
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      actions name=single&single=stable
      actions name=single&upstream=stable
      destinations name=lacking&upstream=stable upstream=canary
      weights name=both,lacking,single upstream=canary,stable
      end
spec:
  routes:
  - name: both
    routeAction:
      multi:
        destinations:
        - {destination: {upstream: {name: Stable}}, weight: 100}
        - {destination: {upstream: {name: Canary}}, weight: 0}
  - name: lacking
    routeAction:
      multi:
        destinations:
        - {destination: {upstream: {name: stable}}, weight: 100}
  - name: single
    routeAction:
      single: {upstream: {name: stable}}
