# canary-reset-on-edit VirtualService/cart
spec:
  ignoreDifferences:
    # Rollout shop/cart shifts traffic by the weights and inserts header or mirror routes.
    - group: networking.istio.io
      kind: VirtualService
      name: cart
      namespace: shop
      jqPathExpressions:
        - .spec.http[]? | select(.name == "web") | .route[]? | select(.destination.host | strings | split(".")[0] | IN("cart-canary", "cart-stable")) | .weight
        - .spec.http[]? | select(.name | IN("shadow", "testers"))
  syncPolicy:
    syncOptions:
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
