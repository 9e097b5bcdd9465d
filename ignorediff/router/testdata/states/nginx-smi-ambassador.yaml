# creates: Mapping shop/cart-canary
# creates: Ingress shop/cart-public-canary
# creates: TrafficSplit shop/cart
#
# Service shop/cart-canary
#   spec.selector["rollouts-pod-template-hash"]
#   metadata.annotations["argo-rollouts.argoproj.io/managed-by-rollouts"]
--- # resting
apiVersion: v1
kind: Service
metadata:
  annotations:
    argo-rollouts.argoproj.io/managed-by-rollouts: cart
  name: cart-canary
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
  name: cart-canary
  namespace: shop
spec:
  ports:
  - name: http
    port: 80
  selector:
    app: cart
    rollouts-pod-template-hash: "7c9b4d6f85"
#
# Service shop/cart-stable
#   spec.selector["rollouts-pod-template-hash"]
#   metadata.annotations["argo-rollouts.argoproj.io/managed-by-rollouts"]
--- # resting
apiVersion: v1
kind: Service
metadata:
  annotations:
    argo-rollouts.argoproj.io/managed-by-rollouts: cart
  name: cart-stable
  namespace: shop
spec:
  ports:
  - name: http
    port: 80
  selector:
    app: cart
    rollouts-pod-template-hash: "5d8f7b6c49"
