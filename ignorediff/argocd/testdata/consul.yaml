# canary-reset-on-edit ServiceResolver/cart
# canary-reset-on-edit ServiceSplitter/cart
spec:
  ignoreDifferences:
    # Rollout shop/cart points the subsets at the stable and the canary version.
    - group: consul.hashicorp.com
      kind: ServiceResolver
      name: cart
      namespace: shop
      jsonPointers:
        - /spec/subsets/stable/filter
        - /spec/subsets/canary/filter
    # Rollout shop/cart shifts traffic by the weights.
    - group: consul.hashicorp.com
      kind: ServiceSplitter
      name: cart
      namespace: shop
      jqPathExpressions:
        - .spec.splits[]? | select(.serviceSubset | IN("canary", "stable")) | .weight
  syncPolicy:
    syncOptions:
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
