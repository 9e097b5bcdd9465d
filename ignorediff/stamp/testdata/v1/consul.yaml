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
spec:
  splits:
  - {serviceSubset: stable, weight: 100}
  - {serviceSubset: canary, weight: 0}
---
apiVersion: consul.hashicorp.com/v1alpha1
kind: ServiceResolver
metadata:
  name: shop
spec:
  subsets:
    stable: {filter: Service.Meta.version == 1}
    canary: {filter: ""}
