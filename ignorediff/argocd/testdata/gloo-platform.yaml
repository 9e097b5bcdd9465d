# canary-reset-on-edit RouteTable/front
spec:
  ignoreDifferences:
    # Rollout shop/cart shifts traffic by the weights, adds a canary destination and inserts
    # header routes.
    - group: networking.gloo.solo.io
      kind: RouteTable
      name: front
      namespace: shop
      jqPathExpressions:
        - .spec.http[]? | select(.name == "web") | .forwardTo.destinations[]? | select(.ref.name | strings | ascii_downcase | IN("cart-canary", "cart-stable")) | .weight
        - .spec.http[]? | select((.name == "web") and (any(.forwardTo.destinations[]?.ref.name; strings | ascii_downcase | . == "cart-stable"))) | .forwardTo.destinations[]? | select(.ref.name | strings | ascii_downcase | . == "cart-canary")
        - .spec.http[]? | select(.name == "testers")
  syncPolicy:
    syncOptions:
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
