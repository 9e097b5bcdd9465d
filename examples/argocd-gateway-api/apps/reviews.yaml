apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: reviews
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/shop/deploy.git
    targetRevision: main
    path: reviews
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
    # Rollout shop/reviews shifts traffic by the weights.
    - group: gateway.networking.k8s.io
      kind: HTTPRoute
      name: reviews
      namespace: shop
      jqPathExpressions:
        - .spec.rules[]?.backendRefs[]? | select(.name | IN("reviews-canary", "reviews-stable")) | .weight
