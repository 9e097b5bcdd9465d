apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: linkerd-smi
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://linkerd.github.io/linkerd-smi
    chart: linkerd-smi
    targetRevision: 1.0.4
  destination:
    server: https://kubernetes.default.svc
    namespace: linkerd-smi
  syncPolicy:
    automated: {}
