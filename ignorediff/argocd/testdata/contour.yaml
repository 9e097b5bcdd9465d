# canary-reset-on-edit HTTPProxy/cart
spec:
  ignoreDifferences:
    # Rollout shop/cart shifts traffic by the weights.
    - group: projectcontour.io
      kind: HTTPProxy
      name: cart
      namespace: shop
      jqPathExpressions:
        - .spec.routes[]? | select(any(.services[]?.name; . == "cart-canary")) | .services[]? | select(.name | IN("cart-canary", "cart-stable")) | .weight
  syncPolicy:
    syncOptions:
      # Leaves those objects out of a sync unless Git changed them.
      - ApplyOutOfSyncOnly=true
