apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
spec:
  strategy:
    canary:
      trafficRouting:
        istio:
          virtualService: {name: shop}
          destinationRule: {name: shop, stableSubsetName: stable, canarySubsetName: canary}
      steps:
      - experiment: {templates: [{name: trial, specRef: canary, weight: 20}]}
---
apiVersion: networking.istio.io/v1alpha3
kind: VirtualService
metadata:
  name: shop
spec:
  hosts: [shop]
  http:
  - route:
    - {destination: {host: shop, subset: stable}, weight: 100}
    - {destination: {host: shop, subset: canary}, weight: 0}
---
apiVersion: networking.istio.io/v1alpha3
kind: DestinationRule
metadata:
  name: shop
spec:
  host: shop
  subsets:
  - name: stable
    labels: {app: shop}
  - name: canary
