apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: checkout
spec:
  replicas: 4
  selector:
    matchLabels:
      app: checkout
  template:
    metadata:
      labels:
        app: checkout
    spec:
      containers:
        - name: checkout
          image: registry.example.com/shop/checkout:1.4.0
          ports:
            - name: http
              containerPort: 8080
  strategy:
    canary:
      stableService: checkout-stable
      canaryService: checkout-canary
      trafficRouting:
        managedRoutes:
          - name: staff
        istio:
          virtualService:
            name: checkout
            routes:
              - primary
      steps:
        - setCanaryScale:
            replicas: 1
        - setHeaderRoute:
            name: staff
            match:
              - headerName: x-staff
                headerValue:
                  exact: "true"
        - pause: {}
        - setCanaryScale:
            matchTrafficWeight: true
        - setWeight: 10
        - pause:
            duration: 3m
        - setWeight: 50
        - pause:
            duration: 3m
