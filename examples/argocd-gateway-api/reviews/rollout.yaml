apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: reviews
spec:
  replicas: 4
  selector:
    matchLabels:
      app: reviews
  template:
    metadata:
      labels:
        app: reviews
    spec:
      containers:
        - name: reviews
          image: registry.example.com/shop/reviews:1.4.0
          ports:
            - name: http
              containerPort: 8080
  strategy:
    canary:
      stableService: reviews-stable
      canaryService: reviews-canary
      trafficRouting:
        plugins:
          argoproj-labs/gatewayAPI:
            httpRoute: reviews
      steps:
        - setWeight: 10
        - pause:
            duration: 3m
        - setWeight: 50
        - pause:
            duration: 3m
