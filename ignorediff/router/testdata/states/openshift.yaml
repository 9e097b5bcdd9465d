#
# Route shop/cart
#   spec.to.weight
#   spec.alternateBackends
--- # resting
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: cart
  namespace: shop
spec:
  host: cart.example.com
  to:
    kind: Service
    name: cart-stable
    weight: 100
--- # shifting
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: cart
  namespace: shop
spec:
  alternateBackends:
  - kind: Service
    name: cart-canary
    weight: 20
  host: cart.example.com
  to:
    kind: Service
    name: cart-stable
    weight: 80
