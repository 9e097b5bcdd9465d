--- # Kustomization
# canary-reverted VirtualService/cart
spec: {}
--- # HelmRelease
# canary-reset-on-edit VirtualService/cart
spec:
  driftDetection:
    ignore:
      # Rollout shop/cart inserts header or mirror routes.
      - paths:
          - ""
        target:
          group: networking\.istio\.io
          kind: VirtualService
          namespace: shop
          name: cart
  upgrade:
    # Upgrades never read the ignore rules, and a server-side one resets every claimed field.
    serverSideApply: disabled
  rollback:
    serverSideApply: disabled
