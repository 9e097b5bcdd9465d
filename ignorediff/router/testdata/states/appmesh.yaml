#
# VirtualRouter mesh/hub
#   spec.routes[name=rpc|web].httpRoute.action.weightedTargets[node=new|old].weight
#   spec.routes[name=rpc|web].grpcRoute.action.weightedTargets[node=new|old].weight
--- # resting
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualRouter
metadata:
  name: hub
  namespace: mesh
spec:
  routes:
  - httpRoute:
      action:
        weightedTargets:
        - virtualNodeRef:
            name: old
          weight: 100
        - virtualNodeRef:
            name: new
          weight: 0
    name: web
  - grpcRoute:
      action:
        weightedTargets:
        - virtualNodeRef:
            name: old
          weight: 100
        - virtualNodeRef:
            name: new
          weight: 0
    name: rpc
  - httpRoute:
      action:
        weightedTargets:
        - virtualNodeRef:
            name: old
          weight: 50
        - virtualNodeRef:
            name: new
          weight: 50
    name: batch
--- # shifting
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualRouter
metadata:
  name: hub
  namespace: mesh
spec:
  routes:
  - httpRoute:
      action:
        weightedTargets:
        - virtualNodeRef:
            name: old
          weight: 80
        - virtualNodeRef:
            name: new
          weight: 20
    name: web
  - grpcRoute:
      action:
        weightedTargets:
        - virtualNodeRef:
            name: old
          weight: 80
        - virtualNodeRef:
            name: new
          weight: 20
    name: rpc
  - httpRoute:
      action:
        weightedTargets:
        - virtualNodeRef:
            name: old
          weight: 50
        - virtualNodeRef:
            name: new
          weight: 50
    name: batch
#
# VirtualNode shop/new
#   spec.podSelector.matchLabels["rollouts-pod-template-hash"]
--- # resting
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualNode
metadata:
  name: new
  namespace: shop
spec:
  podSelector:
    matchLabels:
      app: cart
      rollouts-pod-template-hash: canary-hash
--- # shifting
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualNode
metadata:
  name: new
  namespace: shop
spec:
  podSelector:
    matchLabels:
      app: cart
      rollouts-pod-template-hash: "7c9b4d6f85"
#
# VirtualNode shop/old
#   spec.podSelector.matchLabels["rollouts-pod-template-hash"]
--- # resting
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualNode
metadata:
  name: old
  namespace: shop
spec:
  podSelector:
    matchLabels:
      app: cart
      rollouts-pod-template-hash: "5d8f7b6c49"
