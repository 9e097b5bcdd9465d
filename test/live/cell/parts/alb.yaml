apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  strategy:
    canary:
      trafficRouting:
        alb: {ingress: web, rootService: web, servicePort: 80}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  # With managedRoutes, Rollouts 1.10 panics on an Ingress that has no annotation.
  annotations: {alb.ingress.kubernetes.io/scheme: internal}
spec:
  ingressClassName: alb
  rules:
    - host: web.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: web, port: {name: use-annotation}}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: 8080}]
