--- # Kustomization
spec:
  ignore:
    # Rollout shop/cart shifts traffic by the forward action.
    - paths:
        - /metadata/annotations/lb.example.com~1actions.cart-stable
      target:
        group: networking\.k8s\.io
        kind: Ingress
        namespace: shop
        name: public
--- # HelmRelease
# canary-reverted Ingress/public
spec:
  driftDetection:
    ignore:
      # Rollout shop/cart shifts traffic by the forward action.
      - paths:
          - /metadata/annotations/lb.example.com~1actions.cart-stable
        target:
          group: networking\.k8s\.io
          kind: Ingress
          namespace: shop
          name: public
  upgrade:
    # Upgrades never read the ignore rules, and a server-side one resets every claimed field.
    serverSideApply: disabled
  rollback:
    serverSideApply: disabled
