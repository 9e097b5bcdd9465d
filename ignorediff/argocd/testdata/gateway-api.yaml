# canary-reset-on-edit GRPCRoute/rpc
# canary-reset-on-edit HTTPRoute/web
# canary-reset-on-edit TCPRoute/raw
# canary-reset-on-edit TLSRoute/secure
spec:
  ignoreDifferences:
    # Rollout shop/cart shifts traffic by the weights.
    - group: gateway.networking.k8s.io
      kind: GRPCRoute
      name: rpc
      namespace: shop
      jqPathExpressions:
        - .spec.rules[]?.backendRefs[]? | select(.name | IN("cart-canary", "cart-stable")) | .weight
    # Rollout shop/cart shifts traffic by the weights, appends header rules and sends traffic
    # to experiments.
    - group: gateway.networking.k8s.io
      kind: HTTPRoute
      name: web
      namespace: shop
      jqPathExpressions:
        - .spec.rules[]?.backendRefs[]? | select(.name | IN("cart-canary", "cart-stable")) | .weight
        - .spec.rules[]? | select(.name | strings | test("^testers(-[0-9]+)?$"))
        - .spec.rules[]? | select(any(.backendRefs[]?.name; IN("cart-canary", "cart-stable"))) | .backendRefs[]? | select(.name | strings | test("^cart-[a-z0-9]+(-[0-9]+){2,3}-baseline$"))
        - .spec.rules[]? | select(any(.backendRefs[]?.name; IN("cart-canary", "cart-stable"))) | .backendRefs[]? | select(.name == "cart-trial")
    # Rollout shop/cart shifts traffic by the weights.
    - group: gateway.networking.k8s.io
      kind: TCPRoute
      name: raw
      namespace: shop
      jqPathExpressions:
        - .spec.rules[]?.backendRefs[]? | select(.name | IN("cart-canary", "cart-stable")) | .weight
    # Rollout shop/cart shifts traffic by the weights.
    - group: gateway.networking.k8s.io
      kind: TLSRoute
      name: secure
      namespace: shop
      jqPathExpressions:
        - .spec.rules[]?.backendRefs[]? | select(.name | IN("cart-canary", "cart-stable")) | .weight
  syncPolicy:
    syncOptions:
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
