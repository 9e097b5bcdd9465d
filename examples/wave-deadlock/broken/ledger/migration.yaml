apiVersion: batch/v1
kind: Job
metadata:
  name: ledger-migration
  annotations:
    argocd.argoproj.io/hook: Sync
    argocd.argoproj.io/sync-wave: "1"
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: registry.example.com/shop/ledger:4.2.0
          args: [migrate]
