# canary-reset-on-edit TraefikService/split
spec:
  ignoreDifferences:
    # Rollout shop/cart shifts traffic by the weights.
    # Rollout shop/till shifts traffic by the weights.
    - group: traefik.io
      kind: TraefikService
      name: split
      namespace: shop
      jqPathExpressions:
        - .spec.weighted.services[]? | select(.name | IN("cart-canary", "cart-stable", "till-canary", "till-stable")) | .weight
  syncPolicy:
    syncOptions:
      # Leaves those objects out of a sync unless Git changed them.
      - ApplyOutOfSyncOnly=true
