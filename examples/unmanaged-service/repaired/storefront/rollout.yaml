apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: storefront
spec:
  replicas: 3
  selector:
    matchLabels:
      app: storefront
  template:
    metadata:
      labels:
        app: storefront
    spec:
      containers:
        - name: storefront
          image: registry.example.com/shop/storefront:7.1.0
          ports:
            - containerPort: 8080
            - containerPort: 8081
  strategy:
    blueGreen:
      activeService: storefront
      previewService: storefront-preview
      autoPromotionEnabled: false
      scaleDownDelaySeconds: 120
      activeMetadata:
        labels:
          role: active
