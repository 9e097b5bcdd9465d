#
# RouteTable shop/front
#   spec.http[name=web].forwardTo.destinations[service=cart-canary|cart-stable].weight
#   spec.http[name=web service=cart-stable].forwardTo.destinations[service=cart-canary]
#   spec.http[name=testers]
--- # resting
apiVersion: networking.gloo.solo.io/v2
kind: RouteTable
metadata:
  name: front
  namespace: shop
spec:
  http:
  - forwardTo:
      destinations:
      - port:
          number: 80
        ref:
          name: cart-stable
        weight: 100
      - ref:
          name: cart-canary
    labels:
      tier: web
    name: web
  - forwardTo:
      destinations:
      - port:
          number: 80
        ref:
          name: cart-stable
        weight: 100
    labels:
      tier: admin
    name: admin
--- # shifting
apiVersion: networking.gloo.solo.io/v2
kind: RouteTable
metadata:
  name: front
  namespace: shop
spec:
  http:
  - forwardTo:
      destinations:
      - port:
          number: 80
        ref:
          name: cart-stable
        weight: 80
      - ref:
          name: cart-canary
    labels:
      tier: web
    name: web
  - forwardTo:
      destinations:
      - port:
          number: 80
        ref:
          name: cart-stable
        weight: 100
    labels:
      tier: admin
    name: admin
--- # routing
apiVersion: networking.gloo.solo.io/v2
kind: RouteTable
metadata:
  name: front
  namespace: shop
spec:
  http:
  - forwardTo:
      destinations:
      - ref:
          name: cart-canary
    name: testers
  - forwardTo:
      destinations:
      - port:
          number: 80
        ref:
          name: cart-stable
        weight: 80
      - ref:
          name: cart-canary
        weight: 20
    labels:
      tier: web
    name: web
  - forwardTo:
      destinations:
      - port:
          number: 80
        ref:
          name: cart-stable
        weight: 100
    labels:
      tier: admin
    name: admin
