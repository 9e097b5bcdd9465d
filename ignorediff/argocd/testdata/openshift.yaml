spec:
  ignoreDifferences:
    # Rollout shop/cart shifts traffic by the weights.
    - group: route.openshift.io
      kind: Route
      name: cart
      namespace: shop
      jsonPointers:
        - /spec/to/weight
  syncPolicy:
    syncOptions:
      # Keeps the live values of the ignored fields when a sync applies their object.
      - RespectIgnoreDifferences=true
