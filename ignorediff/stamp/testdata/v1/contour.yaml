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
spec:
  routes:
  - conditions: [{prefix: /docs}]
    services:
    - {name: docs, port: 80}
  - conditions: [{prefix: /}]
    services:
    - {name: stable, port: 80, weight: 100}
    - {name: canary, port: 80, weight: 0}
