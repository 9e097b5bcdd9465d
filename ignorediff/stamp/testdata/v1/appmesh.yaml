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
        appMesh:
          virtualService: {name: shop}
          virtualNodeGroup:
            stableVirtualNodeRef: {name: stable}
            canaryVirtualNodeRef: {name: canary}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualService
metadata:
  name: shop
spec:
  provider: {virtualRouter: {virtualRouterRef: {name: shop}}}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualRouter
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      grpc-weights * node=canary,stable
      http-weights * node=canary,stable
      http2-weights * node=canary,stable
      tcp-weights * node=canary,stable
      end
spec:
  routes:
  - name: http
    httpRoute:
      action:
        weightedTargets:
        - {virtualNodeRef: {name: stable}, weight: 100}
        - {virtualNodeRef: {name: canary}, weight: 0}
  - name: http2
    http2Route:
      action:
        weightedTargets:
        - {virtualNodeRef: {name: stable}, weight: 100}
        - {virtualNodeRef: {name: canary}, weight: 0}
  - name: grpc
    grpcRoute:
      action:
        weightedTargets:
        - {virtualNodeRef: {name: stable}, weight: 100}
        - {virtualNodeRef: {name: canary}, weight: 0}
  - name: tcp
    tcpRoute:
      action:
        weightedTargets:
        - {virtualNodeRef: {name: stable}, weight: 100}
        - {virtualNodeRef: {name: canary}, weight: 0}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualNode
metadata:
  name: canary
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      pod-selector
      end
spec:
  podSelector:
    matchLabels: {app: shop}
