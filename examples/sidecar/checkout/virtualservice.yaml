apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: checkout
spec:
  hosts: [checkout.example.com]
  http:
    - name: primary
      route:
        - destination: {host: checkout-stable}
          weight: 100
        - destination: {host: checkout-canary}
          weight: 0
