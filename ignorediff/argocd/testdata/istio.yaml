# canary-reset-on-edit VirtualService/edge
# canary-reset-on-edit VirtualService/cart
spec:
  ignoreDifferences:
    # Rollout shop/cart shifts traffic by the weights.
    - group: networking.istio.io
      kind: VirtualService
      name: edge
      namespace: gateways
      jqPathExpressions:
        - .spec.tls[]? | select(([.match[]?.port | values | tostring] | unique == ["443"]) and ([.match[]?.sniHosts[]? | values | tostring] | unique == ["basket.example.com", "cart.example.com"])) | .route[]? | select(.destination.host | strings | split(".")[0] | IN("cart-canary", "cart-stable")) | .weight
        - .spec.tcp[]? | select([.match[]?.port | values | tostring] | unique == ["7000"]) | .route[]? | select(.destination.host | strings | split(".")[0] | IN("cart-canary", "cart-stable")) | .weight
    # Rollout shop/cart shifts traffic by the weights.
    - group: networking.istio.io
      kind: VirtualService
      name: cart
      namespace: shop
      jqPathExpressions:
        - .spec.http[]? | select(.name | IN("api", "web")) | .route[]? | select(.destination.host | strings | split(".")[0] | IN("cart-canary", "cart-stable")) | .weight
  syncPolicy:
    syncOptions:
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
