# With no rules listed, the rule named like the route gets the weights.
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
        apisix: {route: {name: cart}}
      steps:
        - setHeaderRoute: {name: testers, match: [{headerName: x-beta, headerValue: {exact: '1'}}]}
        - setWeight: 20
        - pause: {duration: 2m}
---
apiVersion: apisix.apache.org/v2
kind: ApisixRoute
metadata:
  name: cart
  namespace: shop
spec:
  http:
    - name: admin
      backends: [{serviceName: cart-stable, servicePort: 80, weight: 100}]
    - name: cart
      backends:
        - {serviceName: cart-stable, servicePort: 80, weight: 100}
        - {serviceName: cart-canary, servicePort: 80, weight: 0}
