apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: booking
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/shop/deploy.git
    targetRevision: main
    path: booking
  destination:
    server: https://kubernetes.default.svc
    namespace: travel
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
