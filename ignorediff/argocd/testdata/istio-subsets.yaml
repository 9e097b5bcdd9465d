# canary-reset-on-edit DestinationRule/cart
# canary-reset-on-edit VirtualService/cart
spec:
  ignoreDifferences:
    # Rollout shop/cart pins each subset to its pods.
    - group: networking.istio.io
      kind: DestinationRule
      name: cart
      namespace: shop
      jqPathExpressions:
        - .spec.subsets[]? | select(.name | IN("canary", "stable")) | .labels["rollouts-pod-template-hash"]
        - .spec.subsets[]? | select(.name | IN("canary", "stable")) | .labels | select(. == {})
    # Rollout shop/cart shifts traffic by the weights.
    - group: networking.istio.io
      kind: VirtualService
      name: cart
      namespace: shop
      jqPathExpressions:
        - .spec.http[]? | select(.name == "web") | .route[]? | select(.destination.subset | IN("canary", "stable")) | .weight
  syncPolicy:
    syncOptions:
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
