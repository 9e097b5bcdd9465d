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
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
