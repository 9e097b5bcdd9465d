# The canary is an alternate backend that Git lacks.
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
        plugins:
          argoproj-labs/openshift: {routes: [shop/cart]}
      steps:
        - setWeight: 20
        - pause: {duration: 2m}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: cart
  namespace: shop
spec:
  host: cart.example.com
  to: {kind: Service, name: cart-stable, weight: 100}
