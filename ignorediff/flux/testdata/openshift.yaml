--- # Kustomization
spec:
  ignore:
    # Rollout shop/cart shifts traffic by the weights.
    - paths:
        - /spec/to/weight
      target:
        group: route\.openshift\.io
        kind: Route
        namespace: shop
        name: cart
--- # HelmRelease
spec:
  driftDetection:
    ignore:
      # Rollout shop/cart shifts traffic by the weights.
      - paths:
          - /spec/to/weight
        target:
          group: route\.openshift\.io
          kind: Route
          namespace: shop
          name: cart
  upgrade:
    # Upgrades never read the ignore rules, and a server-side one resets every claimed field.
    serverSideApply: disabled
  rollback:
    serverSideApply: disabled
