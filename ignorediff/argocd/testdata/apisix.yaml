# canary-reset-on-edit ApisixRoute/cart
spec:
  ignoreDifferences:
    # Rollout shop/cart shifts traffic by the weights.
    - group: apisix.apache.org
      kind: ApisixRoute
      name: cart
      namespace: shop
      jqPathExpressions:
        - .spec.http[]? | select(.name == "cart") | .backends[]? | select(.serviceName | IN("cart-canary", "cart-stable")) | .weight
  syncPolicy:
    syncOptions:
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
