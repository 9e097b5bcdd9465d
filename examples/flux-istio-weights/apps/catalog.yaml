apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: catalog
  namespace: flux-system
spec:
  interval: 10m
  path: ./catalog
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  targetNamespace: shop
