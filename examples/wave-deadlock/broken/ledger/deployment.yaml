apiVersion: apps/v1
kind: Deployment
metadata:
  name: ledger
  annotations:
    # New pods need the schema, so they follow the migration.
    argocd.argoproj.io/sync-wave: "2"
spec:
  replicas: 0
  selector:
    matchLabels:
      app: ledger
  template:
    metadata:
      labels:
        app: ledger
    spec:
      containers:
        - name: ledger
          image: registry.example.com/shop/ledger:4.2.0
          ports:
            - containerPort: 8080
