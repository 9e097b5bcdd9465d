#
# ServiceResolver shop/cart
#   spec.subsets.stable.filter
#   spec.subsets.canary.filter
--- # resting
apiVersion: consul.hashicorp.com/v1alpha1
kind: ServiceResolver
metadata:
  name: cart
  namespace: shop
spec:
  defaultSubset: stable
  subsets:
    canary: {}
    stable:
      filter: Service.Meta.version == promoted
      onlyPassing: true
--- # shifting
apiVersion: consul.hashicorp.com/v1alpha1
kind: ServiceResolver
metadata:
  name: cart
  namespace: shop
spec:
  defaultSubset: stable
  subsets:
    canary:
      filter: Service.Meta.version == next
    stable:
      filter: Service.Meta.version == promoted
      onlyPassing: true
#
# ServiceSplitter shop/cart
#   spec.splits[subset=canary|stable].weight
--- # resting
apiVersion: consul.hashicorp.com/v1alpha1
kind: ServiceSplitter
metadata:
  name: cart
  namespace: shop
spec:
  splits:
  - serviceSubset: stable
    weight: 100
  - serviceSubset: canary
--- # shifting
apiVersion: consul.hashicorp.com/v1alpha1
kind: ServiceSplitter
metadata:
  name: cart
  namespace: shop
spec:
  splits:
  - serviceSubset: stable
    weight: 80
  - serviceSubset: canary
    weight: 20
