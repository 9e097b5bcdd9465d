apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: booking
spec:
  ingressClassName: azure-application-gateway
  rules:
    - host: booking.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: booking
                port:
                  name: http
