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
        traefik: {weightedTraefikServiceName: shop}
---
apiVersion: traefik.io/v1alpha1
kind: TraefikService
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      weights name=canary,stable
      end
spec:
  weighted:
    services:
    - {name: stable, port: 80, weight: 100}
    - {name: canary, port: 80, weight: 0}
