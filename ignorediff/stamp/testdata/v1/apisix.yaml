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
        apisix:
          route: {name: shop, rules: [web]}
---
apiVersion: apisix.apache.org/v2
kind: ApisixRoute
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      weights name=web service=canary,stable
      end
spec:
  http:
  - name: web
    match: {paths: [/*]}
    backends:
    - {serviceName: stable, servicePort: 80, weight: 100}
    - {serviceName: canary, servicePort: 80, weight: 0}
