#
# Ingress shop/private
#   metadata.annotations["alb.ingress.kubernetes.io/actions.cart"]
#   metadata.annotations["rollouts.argoproj.io/managed-alb-annotations"]
#   spec.rules[*].http.paths[service=testers]
#   metadata.annotations["alb.ingress.kubernetes.io/actions.testers"]
#   metadata.annotations["alb.ingress.kubernetes.io/conditions.testers"]
--- # resting
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    alb.ingress.kubernetes.io/actions.cart: "{\"ForwardConfig\":{\"TargetGroups\":[{\"ServiceName\":\"cart-canary\",\"Weight\":0},{\"ServiceName\":\"cart-stable\",\"Weight\":100}]},\"Type\":\"forward\"}"
    rollouts.argoproj.io/managed-alb-annotations: "{\"cart\":[\"alb.ingress.kubernetes.io/actions.cart\"]}"
  name: private
  namespace: shop
spec:
  rules:
  - host: private.example.com
    http:
      paths:
      - backend:
          service:
            name: cart
            port:
              name: use-annotation
        path: /
        pathType: Prefix
--- # shifting
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    alb.ingress.kubernetes.io/actions.cart: "{\"ForwardConfig\":{\"TargetGroups\":[{\"ServiceName\":\"cart-canary\",\"Weight\":20},{\"ServiceName\":\"cart-stable\",\"Weight\":80}]},\"Type\":\"forward\"}"
    alb.ingress.kubernetes.io/actions.testers: "{\"ForwardConfig\":{\"TargetGroups\":[{\"ServiceName\":\"cart-canary\",\"Weight\":100},{\"ServiceName\":\"cart-stable\",\"Weight\":0}]},\"Type\":\"forward\"}"
    alb.ingress.kubernetes.io/conditions.testers: "[{\"field\":\"http-header\"}]"
    rollouts.argoproj.io/managed-alb-annotations: "{\"cart\":[\"alb.ingress.kubernetes.io/actions.cart\"]}"
  name: private
  namespace: shop
spec:
  rules:
  - host: private.example.com
    http:
      paths:
      - backend:
          service:
            name: cart
            port:
              name: use-annotation
        path: /
        pathType: Prefix
--- # routing
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    alb.ingress.kubernetes.io/actions.cart: "{\"ForwardConfig\":{\"TargetGroups\":[{\"ServiceName\":\"cart-canary\",\"Weight\":20},{\"ServiceName\":\"cart-stable\",\"Weight\":80}]},\"Type\":\"forward\"}"
    alb.ingress.kubernetes.io/actions.testers: "{\"ForwardConfig\":{\"TargetGroups\":[{\"ServiceName\":\"cart-canary\",\"Weight\":100},{\"ServiceName\":\"cart-stable\",\"Weight\":0}]},\"Type\":\"forward\"}"
    alb.ingress.kubernetes.io/conditions.testers: "[{\"field\":\"http-header\"}]"
    rollouts.argoproj.io/managed-alb-annotations: "{\"cart\":[\"alb.ingress.kubernetes.io/actions.cart\"]}"
  name: private
  namespace: shop
spec:
  rules:
  - host: private.example.com
    http:
      paths:
      - backend:
          service:
            name: testers
            port:
              name: use-annotation
        path: "/*"
        pathType: ImplementationSpecific
      - backend:
          service:
            name: cart
            port:
              name: use-annotation
        path: /
        pathType: Prefix
#
# Ingress shop/public
#   metadata.annotations["alb.ingress.kubernetes.io/actions.cart"]
#   metadata.annotations["rollouts.argoproj.io/managed-alb-annotations"]
#   spec.rules[*].http.paths[service=testers]
#   metadata.annotations["alb.ingress.kubernetes.io/actions.testers"]
#   metadata.annotations["alb.ingress.kubernetes.io/conditions.testers"]
--- # resting
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    alb.ingress.kubernetes.io/actions.cart: "{\"ForwardConfig\":{\"TargetGroups\":[{\"ServiceName\":\"cart-canary\",\"Weight\":0},{\"ServiceName\":\"cart-stable\",\"Weight\":100}]},\"Type\":\"forward\"}"
    alb.ingress.kubernetes.io/scheme: internet-facing
    rollouts.argoproj.io/managed-alb-annotations: "{\"cart\":[\"alb.ingress.kubernetes.io/actions.cart\"]}"
  name: public
  namespace: shop
spec:
  rules:
  - host: public.example.com
    http:
      paths:
      - backend:
          service:
            name: cart
            port:
              name: use-annotation
        path: /
        pathType: Prefix
--- # shifting
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    alb.ingress.kubernetes.io/actions.cart: "{\"ForwardConfig\":{\"TargetGroups\":[{\"ServiceName\":\"cart-canary\",\"Weight\":20},{\"ServiceName\":\"cart-stable\",\"Weight\":80}]},\"Type\":\"forward\"}"
    alb.ingress.kubernetes.io/actions.testers: "{\"ForwardConfig\":{\"TargetGroups\":[{\"ServiceName\":\"cart-canary\",\"Weight\":100},{\"ServiceName\":\"cart-stable\",\"Weight\":0}]},\"Type\":\"forward\"}"
    alb.ingress.kubernetes.io/conditions.testers: "[{\"field\":\"http-header\"}]"
    alb.ingress.kubernetes.io/scheme: internet-facing
    rollouts.argoproj.io/managed-alb-annotations: "{\"cart\":[\"alb.ingress.kubernetes.io/actions.cart\"]}"
  name: public
  namespace: shop
spec:
  rules:
  - host: public.example.com
    http:
      paths:
      - backend:
          service:
            name: cart
            port:
              name: use-annotation
        path: /
        pathType: Prefix
--- # routing
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    alb.ingress.kubernetes.io/actions.cart: "{\"ForwardConfig\":{\"TargetGroups\":[{\"ServiceName\":\"cart-canary\",\"Weight\":20},{\"ServiceName\":\"cart-stable\",\"Weight\":80}]},\"Type\":\"forward\"}"
    alb.ingress.kubernetes.io/actions.testers: "{\"ForwardConfig\":{\"TargetGroups\":[{\"ServiceName\":\"cart-canary\",\"Weight\":100},{\"ServiceName\":\"cart-stable\",\"Weight\":0}]},\"Type\":\"forward\"}"
    alb.ingress.kubernetes.io/conditions.testers: "[{\"field\":\"http-header\"}]"
    alb.ingress.kubernetes.io/scheme: internet-facing
    rollouts.argoproj.io/managed-alb-annotations: "{\"cart\":[\"alb.ingress.kubernetes.io/actions.cart\"]}"
  name: public
  namespace: shop
spec:
  rules:
  - host: public.example.com
    http:
      paths:
      - backend:
          service:
            name: testers
            port:
              name: use-annotation
        path: "/*"
        pathType: ImplementationSpecific
      - backend:
          service:
            name: cart
            port:
              name: use-annotation
        path: /
        pathType: Prefix
