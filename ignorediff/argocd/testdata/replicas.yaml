spec:
  ignoreDifferences:
    # Rollout shop/cart scales it to zero once it has taken over.
    - group: apps
      kind: Deployment
      name: cart
      namespace: shop
      jsonPointers:
        - /spec/replicas
    # Rollout shop/cart is scaled by HorizontalPodAutoscaler cart.
    - group: argoproj.io
      kind: Rollout
      name: cart
      namespace: shop
      jsonPointers:
        - /spec/replicas
  syncPolicy:
    syncOptions:
      # Keeps the live values of the ignored fields when a sync applies their object.
      - RespectIgnoreDifferences=true
