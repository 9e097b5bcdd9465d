--- # Kustomization
# parent-frozen ServiceResolver/cart
# parent-frozen ServiceSplitter/cart
spec:
  ignore:
    # Rollout shop/cart points the subsets at the stable and the canary version.
    - paths:
        - /spec/subsets/stable/filter
        - /spec/subsets/canary
      target:
        group: consul\.hashicorp\.com
        kind: ServiceResolver
        namespace: shop
        name: cart
    # Rollout shop/cart shifts traffic by the weights.
    - paths:
        - /spec/splits/0/weight
        - /spec/splits/1
      target:
        group: consul\.hashicorp\.com
        kind: ServiceSplitter
        namespace: shop
        name: cart
--- # HelmRelease
# canary-reset-on-edit ServiceSplitter/cart
spec:
  driftDetection:
    ignore:
      # Rollout shop/cart points the subsets at the stable and the canary version.
      - paths:
          - /spec/subsets/stable/filter
          - /spec/subsets/canary/filter
        target:
          group: consul\.hashicorp\.com
          kind: ServiceResolver
          namespace: shop
          name: cart
      # Rollout shop/cart shifts traffic by the weights.
      - paths:
          - /spec/splits/0/weight
          - /spec/splits/1/weight
        target:
          group: consul\.hashicorp\.com
          kind: ServiceSplitter
          namespace: shop
          name: cart
  upgrade:
    # Upgrades never read the ignore rules, and a server-side one resets every claimed field.
    serverSideApply: disabled
  rollback:
    serverSideApply: disabled
