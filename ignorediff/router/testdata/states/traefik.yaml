#
# TraefikService shop/split
#   spec.weighted.services[name=cart-canary|cart-stable|till-canary|till-stable].weight
--- # resting
apiVersion: traefik.io/v1alpha1
kind: TraefikService
metadata:
  name: split
  namespace: shop
spec:
  weighted:
    services:
    - name: cart-stable
      port: 80
      weight: 100
    - name: cart-canary
      port: 80
      weight: 0
    - name: archive
      port: 80
      weight: 3
    - name: till-stable
      port: 80
      weight: 100
    - name: till-canary
      port: 80
      weight: 0
--- # shifting
apiVersion: traefik.io/v1alpha1
kind: TraefikService
metadata:
  name: split
  namespace: shop
spec:
  weighted:
    services:
    - name: cart-stable
      port: 80
      weight: 80
    - name: cart-canary
      port: 80
      weight: 20
    - name: archive
      port: 80
      weight: 3
    - name: till-stable
      port: 80
      weight: 80
    - name: till-canary
      port: 80
      weight: 20
