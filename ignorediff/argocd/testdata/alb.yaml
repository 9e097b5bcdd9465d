# canary-reset-on-edit Ingress/private
# canary-reset-on-edit Ingress/public
spec:
  ignoreDifferences:
    # Rollout shop/cart inserts header routes.
    - group: networking.k8s.io
      kind: Ingress
      name: private
      namespace: shop
      jqPathExpressions:
        - .spec.rules[]?.http.paths[]? | select(.backend.service.name == "testers")
    # Rollout shop/cart inserts header routes.
    - group: networking.k8s.io
      kind: Ingress
      name: public
      namespace: shop
      jqPathExpressions:
        - .spec.rules[]?.http.paths[]? | select(.backend.service.name == "testers")
  syncPolicy:
    syncOptions:
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
