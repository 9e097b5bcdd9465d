spec:
  ignoreDifferences:
    # Rollout shop/cart shifts traffic by the forward action.
    - group: networking.k8s.io
      kind: Ingress
      name: public
      namespace: shop
      jsonPointers:
        - /metadata/annotations/lb.example.com~1actions.cart-stable
  syncPolicy:
    syncOptions:
      # Keeps the live values of the ignored fields when a sync applies their object.
      - RespectIgnoreDifferences=true
