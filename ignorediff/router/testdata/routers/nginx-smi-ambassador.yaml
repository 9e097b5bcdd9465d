# Three routers on one Rollout. Each writes only to an object of its own.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: cart
  namespace: shop
spec:
  strategy:
    canary:
      stableService: cart-stable
      canaryService: cart-canary
      trafficRouting:
        nginx: {stableIngress: public}
        smi: {rootService: cart}
        ambassador: {mappings: [cart]}
      steps:
        - setWeight: 20
        - pause: {duration: 2m}
---
apiVersion: v1
kind: Service
metadata:
  name: cart-stable
  namespace: shop
spec:
  selector: {app: cart}
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Service
metadata:
  name: cart-canary
  namespace: shop
spec:
  selector: {app: cart}
  ports: [{name: http, port: 80}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: public
  namespace: shop
spec:
  rules:
    - host: public.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: cart-stable, port: {number: 80}}}}
---
apiVersion: getambassador.io/v2
kind: Mapping
metadata:
  name: cart
  namespace: shop
spec: {prefix: /, service: cart-stable}
