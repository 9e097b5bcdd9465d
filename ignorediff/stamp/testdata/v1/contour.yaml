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
          argoproj-labs/contour: {httpProxies: [shop]}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      weights service=canary name=canary,stable
      end
spec:
  routes:
  - conditions: [{prefix: /docs}]
    services:
    - {name: docs, port: 80}
  - conditions: [{prefix: /}]
    services:
    - {name: stable, port: 80, weight: 100}
    - {name: canary, port: 80, weight: 0}
