--- # Kustomization
# order-sensitive HTTPProxy/cart
# parent-frozen HTTPProxy/cart
spec:
  ignore:
    # Rollout shop/cart shifts traffic by the weights.
    - paths:
        - /spec/routes/1/services/0/weight
        - /spec/routes/1/services/1
      target:
        group: projectcontour\.io
        kind: HTTPProxy
        namespace: shop
        name: cart
--- # HelmRelease
# canary-reset-on-edit HTTPProxy/cart
spec:
  driftDetection:
    ignore:
      # Rollout shop/cart shifts traffic by the weights.
      - paths:
          - /spec/routes/1/services/0/weight
          - /spec/routes/1/services/1/weight
        target:
          group: projectcontour\.io
          kind: HTTPProxy
          namespace: shop
          name: cart
  upgrade:
    # Upgrades never read the ignore rules, and a server-side one resets every claimed field.
    serverSideApply: disabled
  rollback:
    serverSideApply: disabled
