apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: catalog
spec:
  replicas: 4
  selector:
    matchLabels:
      app: catalog
  template:
    metadata:
      labels:
        app: catalog
    spec:
      containers:
        - name: catalog
          image: registry.example.com/shop/catalog:1.4.0
          ports:
            - name: http
              containerPort: 8080
  strategy:
    canary:
      stableService: catalog-stable
      canaryService: catalog-canary
      trafficRouting:
        istio:
          virtualService:
            name: catalog
            routes:
              - primary
      steps:
        - setWeight: 10
        - pause:
            duration: 3m
        - setWeight: 50
        - pause:
            duration: 3m
