apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: search
spec:
  replicas: 3
  selector:
    matchLabels:
      app: search
  template:
    metadata:
      annotations:
        linkerd.io/inject: enabled
      labels:
        app: search
    spec:
      containers:
        - name: search
          image: registry.example.com/shop/search:1.9.0
          ports:
            - containerPort: 8080
  strategy:
    canary:
      stableService: search
      canaryService: search-canary
      trafficRouting:
        smi: {}
      steps:
        - setWeight: 5
        - pause: {duration: 15m}
        - setWeight: 50
        - pause: {duration: 15m}
