# Git states the annotation that Rollouts overwrites.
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
        alb: {ingress: public, servicePort: 80, annotationPrefix: lb.example.com}
      steps:
        - setWeight: 20
        - pause: {duration: 2m}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: public
  namespace: shop
  annotations:
    lb.example.com/actions.cart-stable: '{"Type":"forward"}'
    lb.example.com/scheme: internal
spec:
  rules:
    - host: public.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: cart-stable, port: {name: use-annotation}}}}
