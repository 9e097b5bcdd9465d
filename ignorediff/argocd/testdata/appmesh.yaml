# canary-reset-on-edit VirtualRouter/hub
spec:
  ignoreDifferences:
    # Rollout shop/cart shifts traffic by the weights.
    - group: appmesh.k8s.aws
      kind: VirtualRouter
      name: hub
      namespace: mesh
      jqPathExpressions:
        - .spec.routes[]? | select(.name | IN("rpc", "web")) | .httpRoute.action.weightedTargets[]? | select(.virtualNodeRef.name | IN("new", "old")) | .weight
        - .spec.routes[]? | select(.name | IN("rpc", "web")) | .grpcRoute.action.weightedTargets[]? | select(.virtualNodeRef.name | IN("new", "old")) | .weight
  syncPolicy:
    syncOptions:
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
