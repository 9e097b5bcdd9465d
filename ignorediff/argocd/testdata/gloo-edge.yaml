# canary-reset-on-edit VirtualService/front
# canary-reset-on-edit RouteTable/till
spec:
  ignoreDifferences:
    # Rollout shop/cart shifts traffic by the weights.
    - group: gateway.solo.io
      kind: VirtualService
      name: front
      namespace: gloo
      jqPathExpressions:
        - .spec.virtualHost.routes[]? | select(.name == "cart") | .routeAction.multi.destinations[]? | select(.destination.upstream.name | strings | ascii_downcase | IN("cart-canary", "cart-stable")) | .weight
    # Rollout shop/till shifts traffic by the weights and rewrites a single destination into
    # weighted ones.
    - group: gateway.solo.io
      kind: RouteTable
      name: till
      namespace: shop
      jqPathExpressions:
        - .spec.routes[]?.routeAction.multi.destinations[]? | select(.destination.upstream.name | strings | ascii_downcase | IN("till-canary", "till-stable")) | .weight
        - .spec.routes[]? | select(.routeAction.single.upstream.name | strings | ascii_downcase | . == "till-stable") | .routeAction
        - .spec.routes[]? | select(any(.routeAction.multi.destinations[]?.destination.upstream.name; strings | ascii_downcase | . == "till-stable")) | .routeAction
  syncPolicy:
    syncOptions:
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
