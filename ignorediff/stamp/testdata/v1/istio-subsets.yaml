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
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      http-destinations * host=~shop-[a-z0-9]+(-[0-9]+){2,3}-trial
      http-weights * subset=canary,stable
      end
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
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      managed-by
      subset-hashes name=canary,stable
      subsets name=~shop-[a-z0-9]+(-[0-9]+){2,3}-trial
      end
spec:
  host: shop
  subsets:
  - name: stable
    labels: {app: shop}
  - name: canary
