#
# HTTPProxy shop/cart
#   spec.routes[service=cart-canary].services[name=cart-canary|cart-stable].weight
--- # resting
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: cart
  namespace: shop
spec:
  routes:
  - conditions:
    - prefix: /admin
    services:
    - name: cart-stable
      port: 80
      weight: 100
  - conditions:
    - prefix: /
    services:
    - name: cart-stable
      port: 80
      weight: 100
    - name: cart-canary
      port: 80
--- # shifting
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: cart
  namespace: shop
spec:
  routes:
  - conditions:
    - prefix: /admin
    services:
    - name: cart-stable
      port: 80
      weight: 100
  - conditions:
    - prefix: /
    services:
    - name: cart-stable
      port: 80
      weight: 80
    - name: cart-canary
      port: 80
      weight: 20
