# Users have markers like these in Git. Never change this file: add one for a new version.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: checkout
  annotations:
    truce.gitops/wrote.ignoreDifferences: v1 1a1be76b
    truce.gitops/wrote.syncPolicy.syncOptions: v1 ApplyOutOfSyncOnly=true
    truce.gitops/wrote.wait: v1 true
spec:
  ignoreDifferences:
    - {kind: Service, jsonPointers: [/spec/clusterIP]}
    - name: checkout
      kind: VirtualService
      group: networking.istio.io
      jqPathExpressions:
        - .spec.http[]? | select(.name == "<é>") | .route[]?.weight
  syncPolicy:
    syncOptions: [CreateNamespace=true, ApplyOutOfSyncOnly=true]
