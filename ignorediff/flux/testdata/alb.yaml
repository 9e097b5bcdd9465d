--- # Kustomization
# canary-reverted Ingress/private
# canary-reverted Ingress/public
spec: {}
--- # HelmRelease
# canary-reverted Ingress/private
# canary-reverted Ingress/public
spec:
  driftDetection:
    ignore:
      # Rollout shop/cart inserts header routes.
      - paths:
          - ""
        target:
          group: networking\.k8s\.io
          kind: Ingress
          namespace: shop
          name: private
      # Rollout shop/cart inserts header routes.
      - paths:
          - ""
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
