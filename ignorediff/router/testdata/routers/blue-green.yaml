# Services alone.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: cart
  namespace: shop
spec:
  strategy:
    blueGreen: {activeService: cart, previewService: cart-preview, autoPromotionEnabled: false}
---
apiVersion: v1
kind: Service
metadata:
  name: cart
  namespace: shop
spec:
  selector: {app: cart}
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Service
metadata:
  name: cart-preview
  namespace: shop
spec:
  selector: {app: cart}
  ports: [{name: http, port: 80}]
