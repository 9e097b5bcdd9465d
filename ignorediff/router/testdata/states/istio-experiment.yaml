# creates: Service shop/cart-trial
#
# DestinationRule shop/cart
#   spec.subsets[name=canary|stable].labels["rollouts-pod-template-hash"]
#   metadata.annotations["argo-rollouts.argoproj.io/managed-by-rollouts"]
#   spec.subsets[name~^cart-[a-z0-9]+(-[0-9]+){2,3}-baseline$]
#   spec.subsets[name=cart-trial]
--- # resting
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  annotations:
    argo-rollouts.argoproj.io/managed-by-rollouts: cart
  name: cart
  namespace: shop
spec:
  host: cart
  subsets:
  - labels:
      app: cart
      rollouts-pod-template-hash: "5d8f7b6c49"
    name: stable
  - labels:
      app: cart
      rollouts-pod-template-hash: "5d8f7b6c49"
    name: canary
--- # shifting
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  annotations:
    argo-rollouts.argoproj.io/managed-by-rollouts: cart
  name: cart
  namespace: shop
spec:
  host: cart
  subsets:
  - labels:
      app: cart
      rollouts-pod-template-hash: "5d8f7b6c49"
    name: stable
  - labels:
      app: cart
      rollouts-pod-template-hash: "7c9b4d6f85"
    name: canary
--- # routing
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  annotations:
    argo-rollouts.argoproj.io/managed-by-rollouts: cart
  name: cart
  namespace: shop
spec:
  host: cart
  subsets:
  - labels:
      app: cart
      rollouts-pod-template-hash: "5d8f7b6c49"
    name: stable
  - labels:
      app: cart
      rollouts-pod-template-hash: "7c9b4d6f85"
    name: canary
  - labels:
      rollouts-pod-template-hash: "7c9b4d6f85"
    name: cart-7c9b4d6f85-2-0-baseline
  - labels:
      rollouts-pod-template-hash: "7c9b4d6f85"
    name: cart-trial
#
# VirtualService shop/cart
#   spec.http[name=web].route[host=cart-canary|cart-stable].weight
#   spec.http[name=web].route[subset=canary|stable].weight
#   spec.http[name=web].route[host~^cart-[a-z0-9]+(-[0-9]+){2,3}-baseline$]
#   spec.http[name=web].route[host=cart-trial]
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
  - name: web
    route:
    - destination:
        host: cart-stable
      weight: 100
    - destination:
        host: cart-canary
      weight: 0
    timeout: "5s"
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
  - name: web
    route:
    - destination:
        host: cart-stable
      weight: 80
    - destination:
        host: cart-canary
      weight: 20
    timeout: "5s"
--- # routing
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: cart
  namespace: shop
spec:
  hosts:
  - cart
  http:
  - name: web
    route:
    - destination:
        host: cart-stable
      weight: 80
    - destination:
        host: cart-canary
      weight: 20
    - destination:
        host: cart-7c9b4d6f85-2-0-baseline
      weight: 20
    - destination:
        host: cart-trial
      weight: 20
    timeout: "5s"
