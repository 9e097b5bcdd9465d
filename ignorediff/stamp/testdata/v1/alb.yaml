apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
spec:
  strategy:
    canary:
      stableService: stable
      canaryService: canary
      trafficRouting:
        managedRoutes: [{name: testers}]
        alb: {ingress: shop, rootService: root, servicePort: 80}
      steps:
      - setHeaderRoute: {name: testers, match: [{headerName: x-tester, headerValue: {exact: "yes"}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      annotations alb.ingress.kubernetes.io/actions.root
      annotations alb.ingress.kubernetes.io/actions.testers
      annotations alb.ingress.kubernetes.io/conditions.testers
      annotations rollouts.argoproj.io/managed-alb-annotations
      paths * service=testers
      end
spec:
  rules:
  - host: a.example
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: root, port: {name: use-annotation}}}}
  - host: b.example
    http:
      paths:
      - {path: /docs, pathType: Prefix, backend: {service: {name: docs, port: {number: 80}}}}
      - {path: /, pathType: Prefix, backend: {service: {name: root, port: {name: use-annotation}}}}
