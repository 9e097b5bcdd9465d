# canary-reset-on-edit Ingress/public
# canary-reset-on-edit VirtualService/cart.v2
spec:
  ignoreDifferences:
    # Rollout shop/cart shifts traffic by the forward action and inserts header routes.
    - group: networking.k8s.io
      kind: Ingress
      name: public
      namespace: shop
      jsonPointers:
        - /metadata/annotations/lb~01~1x~1actions.cart-stable
      jqPathExpressions:
        - .spec.rules[]?.http.paths[]? | select(.backend.service.name == "a.b*")
    # Rollout shop/cart shifts traffic by the weights and inserts header or mirror routes.
    - group: networking.istio.io
      kind: VirtualService
      name: cart.v2
      namespace: shop
      jqPathExpressions:
        - .spec.http[]? | select(.name | IN("on", "say \"hi\" \\(1) ~/ $x")) | .route[]? | select(.destination.host | strings | split(".")[0] | IN("cart-canary", "cart-stable")) | .weight
        - .spec.http[]? | select(.name == "a.b*")
  syncPolicy:
    syncOptions:
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
