apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  strategy:
    canary:
      trafficRouting:
        traefik: {weightedTraefikServiceName: web}
---
apiVersion: traefik.io/v1alpha1
kind: TraefikService
metadata: {name: web}
spec:
  weighted:
    services:
      - {name: web-stable, port: 80, weight: 100}
      - {name: web-canary, port: 80, weight: 0}
