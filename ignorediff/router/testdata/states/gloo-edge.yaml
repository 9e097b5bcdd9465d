# finding: router-conflict RouteTable/till
#
# VirtualService gloo/front
#   spec.virtualHost.routes[name=cart].routeAction.multi.destinations[upstream=cart-canary|cart-stable].weight
--- # resting
apiVersion: gateway.solo.io/v1
kind: VirtualService
metadata:
  name: front
  namespace: gloo
spec:
  virtualHost:
    routes:
    - name: cart
      routeAction:
        multi:
          destinations:
          - destination:
              upstream:
                name: Cart-Stable
            weight: 100
          - destination:
              upstream:
                name: cart-canary
            weight: 0
    - name: home
      routeAction:
        single:
          upstream:
            name: home
--- # shifting
apiVersion: gateway.solo.io/v1
kind: VirtualService
metadata:
  name: front
  namespace: gloo
spec:
  virtualHost:
    routes:
    - name: cart
      routeAction:
        multi:
          destinations:
          - destination:
              upstream:
                name: Cart-Stable
            weight: 80
          - destination:
              upstream:
                name: cart-canary
            weight: 20
    - name: home
      routeAction:
        single:
          upstream:
            name: home
#
# RouteTable shop/till
#   spec.routes[*].routeAction.multi.destinations[upstream=till-canary|till-stable].weight
#   spec.routes[single=till-stable].routeAction
#   spec.routes[upstream=till-stable].routeAction
--- # resting
apiVersion: gateway.solo.io/v1
kind: RouteTable
metadata:
  labels:
    app: till
  name: till
  namespace: shop
spec:
  routes:
  - matchers:
    - prefix: /till
    routeAction:
      multi:
        destinations:
        - destination:
            upstream:
              name: till-stable
          weight: 100
        - destination:
            upstream:
              name: till-canary
          weight: 0
--- # shifting
apiVersion: gateway.solo.io/v1
kind: RouteTable
metadata:
  labels:
    app: till
  name: till
  namespace: shop
spec:
  routes:
  - matchers:
    - prefix: /till
    routeAction:
      multi:
        destinations:
        - destination:
            upstream:
              name: till-stable
          weight: 80
        - destination:
            upstream:
              name: till-canary
          weight: 20
