--- # Kustomization
# canary-reverted RouteTable/front
spec: {}
--- # HelmRelease
# canary-reset-on-edit RouteTable/front
spec:
  driftDetection:
    ignore:
      # Rollout shop/cart adds a canary destination.
      - paths:
          - ""
        target:
          group: networking\.gloo\.solo\.io
          kind: RouteTable
          namespace: shop
          name: front
  upgrade:
    # Upgrades never read the ignore rules, and a server-side one resets every claimed field.
    serverSideApply: disabled
  rollback:
    serverSideApply: disabled
