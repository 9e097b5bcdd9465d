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
          argoproj-labs/openshift: {routes: [shop]}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      alternate-backends
      weight
      end
spec:
  to: {kind: Service, name: stable, weight: 100}
  alternateBackends:
  - {kind: Service, name: canary, weight: 0}
