# Two Ingresses with a header route.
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
        managedRoutes: [{name: testers}]
        alb: {ingresses: [public, private], rootService: cart, servicePort: 80}
      steps:
        - setHeaderRoute: {name: testers, match: [{headerName: x-beta, headerValue: {exact: '1'}}]}
        - setWeight: 20
        - pause: {duration: 2m}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: public
  namespace: shop
  annotations: {alb.ingress.kubernetes.io/scheme: internet-facing}
spec:
  rules:
    - host: public.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: cart, port: {name: use-annotation}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: private
  namespace: shop
spec:
  rules:
    - host: private.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: cart, port: {name: use-annotation}}}}
