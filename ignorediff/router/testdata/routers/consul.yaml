# The stable filter changes for good with each release.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: cart
  namespace: shop
spec:
  strategy:
    canary:
      trafficRouting:
        plugins:
          hashicorp/consul: {serviceName: cart, stableSubsetName: stable, canarySubsetName: canary}
      steps:
        - setWeight: 20
        - pause: {duration: 2m}
---
apiVersion: consul.hashicorp.com/v1alpha1
kind: ServiceSplitter
metadata:
  name: cart
  namespace: shop
spec:
  splits:
    - {serviceSubset: stable, weight: 100}
    - {serviceSubset: canary, weight: 0}
---
apiVersion: consul.hashicorp.com/v1alpha1
kind: ServiceResolver
metadata:
  name: cart
  namespace: shop
spec:
  defaultSubset: stable
  subsets:
    stable: {filter: Service.Meta.version == 1, onlyPassing: true}
    canary: {filter: ""}
