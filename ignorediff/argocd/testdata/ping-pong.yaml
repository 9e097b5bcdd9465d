# canary-reset-on-edit VirtualService/cart
spec:
  ignoreDifferences:
    # Rollout shop/cart shifts traffic by the weights.
    - group: networking.istio.io
      kind: VirtualService
      name: cart
      namespace: shop
      jqPathExpressions:
        - .spec.http[]?.route[]? | select(.destination.host | strings | split(".")[0] | IN("cart-ping", "cart-pong")) | .weight
  syncPolicy:
    syncOptions:
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
