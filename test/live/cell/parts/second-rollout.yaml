apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: admin}
spec:
  replicas: 1
  selector: {matchLabels: {app: admin}}
  template:
    metadata: {labels: {app: admin}}
    spec: {containers: [{name: web, image: "web:v1"}]}
  strategy:
    blueGreen: {activeService: admin-active, autoPromotionEnabled: false}
---
apiVersion: v1
kind: Service
metadata: {name: admin-active}
spec:
  selector: {app: admin}
  ports: [{name: http, port: 80, targetPort: 8080}]
