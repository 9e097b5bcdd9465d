# canary-reset-on-edit DestinationRule/cart
# canary-reset-on-edit VirtualService/cart
spec:
  ignoreDifferences:
    # Rollout shop/cart pins each subset to its pods and adds subsets for experiments.
    - group: networking.istio.io
      kind: DestinationRule
      name: cart
      namespace: shop
      jqPathExpressions:
        - .spec.subsets[]? | select(.name | IN("canary", "stable")) | .labels["rollouts-pod-template-hash"]
        - .spec.subsets[]? | select(.name | strings | test("^cart-[a-z0-9]+(-[0-9]+){2,3}-baseline$"))
        - .spec.subsets[]? | select(.name == "cart-trial")
    # Rollout shop/cart shifts traffic by the weights and sends traffic to experiments.
    - group: networking.istio.io
      kind: VirtualService
      name: cart
      namespace: shop
      jqPathExpressions:
        - .spec.http[]? | select(.name == "web") | .route[]? | select(.destination.host | strings | split(".")[0] | IN("cart-canary", "cart-stable")) | .weight
        - .spec.http[]? | select(.name == "web") | .route[]? | select(.destination.subset | IN("canary", "stable")) | .weight
        - .spec.http[]? | select(.name == "web") | .route[]? | select(.destination.host | strings | split(".")[0] | strings | test("^cart-[a-z0-9]+(-[0-9]+){2,3}-baseline$"))
        - .spec.http[]? | select(.name == "web") | .route[]? | select(.destination.host | strings | split(".")[0] | . == "cart-trial")
  syncPolicy:
    syncOptions:
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
