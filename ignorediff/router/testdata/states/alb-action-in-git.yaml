# finding: router-conflict Ingress/public
#
# Ingress shop/public
#   metadata.annotations["lb.example.com/actions.cart-stable"]
#   metadata.annotations["rollouts.argoproj.io/managed-alb-annotations"]
--- # resting
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    lb.example.com/actions.cart-stable: "{\"ForwardConfig\":{\"TargetGroups\":[{\"ServiceName\":\"cart-canary\",\"Weight\":0},{\"ServiceName\":\"cart-stable\",\"Weight\":100}]},\"Type\":\"forward\"}"
    lb.example.com/scheme: internal
    rollouts.argoproj.io/managed-alb-annotations: "{\"cart\":[\"lb.example.com/actions.cart-stable\"]}"
  name: public
  namespace: shop
spec:
  rules:
  - host: public.example.com
    http:
      paths:
      - backend:
          service:
            name: cart-stable
            port:
              name: use-annotation
        path: /
        pathType: Prefix
--- # shifting
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    lb.example.com/actions.cart-stable: "{\"ForwardConfig\":{\"TargetGroups\":[{\"ServiceName\":\"cart-canary\",\"Weight\":20},{\"ServiceName\":\"cart-stable\",\"Weight\":80}]},\"Type\":\"forward\"}"
    lb.example.com/scheme: internal
    rollouts.argoproj.io/managed-alb-annotations: "{\"cart\":[\"lb.example.com/actions.cart-stable\"]}"
  name: public
  namespace: shop
spec:
  rules:
  - host: public.example.com
    http:
      paths:
      - backend:
          service:
            name: cart-stable
            port:
              name: use-annotation
        path: /
        pathType: Prefix
