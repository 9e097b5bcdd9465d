apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: orders
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/shop/deploy.git
    targetRevision: main
    path: orders
  destination:
    server: https://kubernetes.default.svc
    namespace: shop
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      # Keeps the live values of the ignored fields when a sync applies their object.
      - RespectIgnoreDifferences=true
  ignoreDifferences:
    # Rollout shop/orders scales it to zero once it has taken over.
    - group: apps
      kind: Deployment
      name: orders
      namespace: shop
      jsonPointers:
        - /spec/replicas
    # Rollout shop/orders is scaled by HorizontalPodAutoscaler orders.
    - group: argoproj.io
      kind: Rollout
      name: orders
      namespace: shop
      jsonPointers:
        - /spec/replicas
