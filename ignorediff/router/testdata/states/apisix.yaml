# creates: ApisixRoute shop/testers
#
# ApisixRoute shop/cart
#   spec.http[name=cart].backends[service=cart-canary|cart-stable].weight
--- # resting
apiVersion: apisix.apache.org/v2
kind: ApisixRoute
metadata:
  name: cart
  namespace: shop
spec:
  http:
  - backends:
    - serviceName: cart-stable
      servicePort: 80
      weight: 100
    name: admin
  - backends:
    - serviceName: cart-stable
      servicePort: 80
      weight: 100
    - serviceName: cart-canary
      servicePort: 80
      weight: 0
    name: cart
--- # shifting
apiVersion: apisix.apache.org/v2
kind: ApisixRoute
metadata:
  name: cart
  namespace: shop
spec:
  http:
  - backends:
    - serviceName: cart-stable
      servicePort: 80
      weight: 100
    name: admin
  - backends:
    - serviceName: cart-stable
      servicePort: 80
      weight: 80
    - serviceName: cart-canary
      servicePort: 80
      weight: 20
    name: cart
