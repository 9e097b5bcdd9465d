apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: checkout
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/shop/deploy.git
    targetRevision: main
    path: checkout
  destination:
    server: https://kubernetes.default.svc
    namespace: shop
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      # A sync skips each object that Git did not change, and so spares the release.
      - ApplyOutOfSyncOnly=true
  ignoreDifferences:
    # Rollout shop/checkout shifts traffic by the weights and inserts header or mirror routes.
    - group: networking.istio.io
      kind: VirtualService
      name: checkout
      namespace: shop
      jqPathExpressions:
        - .spec.http[]? | select(.name == "primary") | .route[]? | select(.destination.host | strings | split(".")[0] | IN("checkout-canary", "checkout-stable")) | .weight
        - .spec.http[]? | select(.name == "staff")
