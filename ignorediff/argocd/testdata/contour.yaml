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
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
