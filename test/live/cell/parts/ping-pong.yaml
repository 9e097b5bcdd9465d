apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  strategy:
    canary:
      pingPong: {pingService: web-ping, pongService: web-pong}
---
apiVersion: v1
kind: Service
metadata: {name: web-ping}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: v1
kind: Service
metadata: {name: web-pong}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: 8080}]
