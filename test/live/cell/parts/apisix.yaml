apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  strategy:
    canary:
      trafficRouting:
        apisix:
          route: {name: web, rules: [primary]}
---
apiVersion: apisix.apache.org/v2
kind: ApisixRoute
metadata: {name: web}
spec:
  http:
    - name: primary
      match: {hosts: [web.example.com], paths: [/*]}
      backends:
        - {serviceName: web-stable, servicePort: 80, weight: 100}
        - {serviceName: web-canary, servicePort: 80, weight: 0}
