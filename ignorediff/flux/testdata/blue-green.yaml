--- # Kustomization
# selector-frozen Service/cart
# selector-frozen Service/cart-preview
spec:
  ignore:
    # Rollout shop/cart pins the selector to the approved pods.
    - paths:
        - /spec/selector
      target:
        group: ^$
        kind: Service
        namespace: shop
        name: cart
    # Rollout shop/cart pins the selector to the preview pods.
    - paths:
        - /spec/selector
      target:
        group: ^$
        kind: Service
        namespace: shop
        name: cart-preview
--- # HelmRelease
spec:
  driftDetection:
    ignore:
      # Rollout shop/cart pins the selector to the approved pods.
      - paths:
          - /spec/selector/rollouts-pod-template-hash
        target:
          group: ^$
          kind: Service
          namespace: shop
          name: cart
      # Rollout shop/cart pins the selector to the preview pods.
      - paths:
          - /spec/selector/rollouts-pod-template-hash
        target:
          group: ^$
          kind: Service
          namespace: shop
          name: cart-preview
  upgrade:
    # Upgrades never read the ignore rules, and a server-side one resets every claimed field.
    serverSideApply: disabled
  rollback:
    serverSideApply: disabled
