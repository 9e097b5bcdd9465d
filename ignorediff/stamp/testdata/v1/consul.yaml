apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
spec:
  strategy:
    canary:
      trafficRouting:
        plugins:
          hashicorp/consul: {serviceName: shop, stableSubsetName: stable, canarySubsetName: canary}
---
apiVersion: consul.hashicorp.com/v1alpha1
kind: ServiceSplitter
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      weights subset=canary,stable
      end
spec:
  splits:
  - {serviceSubset: stable, weight: 100}
  - {serviceSubset: canary, weight: 0}
---
apiVersion: consul.hashicorp.com/v1alpha1
kind: ServiceResolver
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      filters canary
      filters stable
      end
spec:
  subsets:
    stable: {filter: Service.Meta.version == 1}
    canary: {filter: ""}
