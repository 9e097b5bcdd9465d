#
# Service shop/cart-ping
#   spec.selector["rollouts-pod-template-hash"]
#   metadata.annotations["argo-rollouts.argoproj.io/managed-by-rollouts"]
--- # resting
apiVersion: v1
kind: Service
metadata:
  annotations:
    argo-rollouts.argoproj.io/managed-by-rollouts: cart
  name: cart-ping
  namespace: shop
spec:
  ports:
  - name: http
    port: 80
  selector:
    app: cart
    rollouts-pod-template-hash: "5d8f7b6c49"
--- # shifting
apiVersion: v1
kind: Service
metadata:
  annotations:
    argo-rollouts.argoproj.io/managed-by-rollouts: cart
  name: cart-ping
  namespace: shop
spec:
  ports:
  - name: http
    port: 80
  selector:
    app: cart
    rollouts-pod-template-hash: "7c9b4d6f85"
#
# Service shop/cart-pong
#   spec.selector["rollouts-pod-template-hash"]
#   metadata.annotations["argo-rollouts.argoproj.io/managed-by-rollouts"]
--- # resting
apiVersion: v1
kind: Service
metadata:
  annotations:
    argo-rollouts.argoproj.io/managed-by-rollouts: cart
  name: cart-pong
  namespace: shop
spec:
  ports:
  - name: http
    port: 80
  selector:
    app: cart
    rollouts-pod-template-hash: "5d8f7b6c49"
#
# VirtualService shop/cart
#   spec.http[*].route[host=cart-ping|cart-pong].weight
--- # resting
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: cart
  namespace: shop
spec:
  hosts:
  - cart
  http:
  - route:
    - destination:
        host: cart-ping
      weight: 0
    - destination:
        host: cart-pong
      weight: 100
--- # shifting
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: cart
  namespace: shop
spec:
  hosts:
  - cart
  http:
  - route:
    - destination:
        host: cart-ping
      weight: 20
    - destination:
        host: cart-pong
      weight: 80
