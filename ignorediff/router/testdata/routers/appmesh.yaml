# The router is found through the VirtualService.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: cart
  namespace: shop
spec:
  strategy:
    canary:
      stableService: cart-stable
      canaryService: cart-canary
      trafficRouting:
        appMesh:
          virtualService: {name: cart, routes: [web, rpc]}
          virtualNodeGroup: {stableVirtualNodeRef: {name: old}, canaryVirtualNodeRef: {name: new}}
      steps:
        - setWeight: 20
        - pause: {duration: 2m}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualService
metadata:
  name: cart
  namespace: shop
spec:
  provider: {virtualRouter: {virtualRouterRef: {name: hub, namespace: mesh}}}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualRouter
metadata:
  name: hub
  namespace: mesh
spec:
  routes:
    - name: web
      httpRoute:
        action:
          weightedTargets: [{virtualNodeRef: {name: old}, weight: 100}, {virtualNodeRef: {name: new}, weight: 0}]
    - name: rpc
      grpcRoute:
        action:
          weightedTargets: [{virtualNodeRef: {name: old}, weight: 100}, {virtualNodeRef: {name: new}, weight: 0}]
    - name: batch
      httpRoute:
        action:
          weightedTargets: [{virtualNodeRef: {name: old}, weight: 50}, {virtualNodeRef: {name: new}, weight: 50}]
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualNode
metadata:
  name: old
  namespace: shop
spec:
  podSelector: {matchLabels: {app: cart}}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualNode
metadata:
  name: new
  namespace: shop
spec:
  podSelector: {matchLabels: {app: cart}}
