--- # Kustomization
# selector-frozen Service/cart-canary
# selector-frozen Service/cart-stable
spec:
  ignore:
    # Rollout shop/cart pins the selector to the canary pods.
    - paths:
        - /spec/selector
      target:
        group: ^$
        kind: Service
        namespace: shop
        name: cart-canary
    # Rollout shop/cart pins the selector to the stable pods.
    - paths:
        - /spec/selector
      target:
        group: ^$
        kind: Service
        namespace: shop
        name: cart-stable
--- # HelmRelease
spec:
  driftDetection:
    ignore:
      # Rollout shop/cart pins the selector to the canary pods.
      - paths:
          - /spec/selector/rollouts-pod-template-hash
        target:
          group: ^$
          kind: Service
          namespace: shop
          name: cart-canary
      # Rollout shop/cart pins the selector to the stable pods.
      - paths:
          - /spec/selector/rollouts-pod-template-hash
        target:
          group: ^$
          kind: Service
          namespace: shop
          name: cart-stable
  upgrade:
    # Upgrades never read the ignore rules, and a server-side one resets every claimed field.
    serverSideApply: disabled
  rollback:
    serverSideApply: disabled
