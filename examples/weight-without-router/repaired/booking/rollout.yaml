apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: booking
spec:
  replicas: 10
  selector:
    matchLabels:
      app: booking
  template:
    metadata:
      labels:
        app: booking
    spec:
      containers:
        - name: booking
          image: registry.example.com/shop/booking:3.0.1
          ports:
            - containerPort: 8080
  strategy:
    canary:
      steps:
        - setWeight: 10
        - pause: {duration: 30m}
        - setWeight: 50
        - pause: {duration: 30m}
