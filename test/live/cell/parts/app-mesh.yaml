apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  strategy:
    canary:
      trafficRouting:
        appMesh:
          virtualService: {name: web, routes: [primary]}
          virtualNodeGroup:
            stableVirtualNodeRef: {name: web-stable}
            canaryVirtualNodeRef: {name: web-canary}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualService
metadata: {name: web}
spec:
  provider: {virtualRouter: {virtualRouterRef: {name: web}}}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualRouter
metadata: {name: web}
spec:
  routes:
    - name: primary
      httpRoute:
        match: {prefix: /}
        action:
          weightedTargets:
            - {virtualNodeRef: {name: web-stable}, weight: 100}
            - {virtualNodeRef: {name: web-canary}, weight: 0}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualNode
metadata: {name: web-stable}
spec:
  podSelector: {matchLabels: {app: web}}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualNode
metadata: {name: web-canary}
spec:
  podSelector: {matchLabels: {app: web}}
