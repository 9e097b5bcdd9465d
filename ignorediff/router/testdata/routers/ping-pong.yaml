# Istio uses the ping and pong Services when no others are named.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: cart
  namespace: shop
spec:
  strategy:
    canary:
      pingPong: {pingService: cart-ping, pongService: cart-pong}
      trafficRouting:
        istio: {virtualService: {name: cart}}
---
apiVersion: v1
kind: Service
metadata:
  name: cart-ping
  namespace: shop
spec:
  selector: {app: cart}
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Service
metadata:
  name: cart-pong
  namespace: shop
spec:
  selector: {app: cart}
  ports: [{name: http, port: 80}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: cart
  namespace: shop
spec:
  hosts: [cart]
  http:
    - route:
        - {destination: {host: cart-ping}, weight: 100}
        - {destination: {host: cart-pong}, weight: 0}
