apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: catalog
spec:
  hosts:
    - catalog.example.com
  gateways:
    - istio-system/public
  http:
    - name: primary
      timeout: 10s
      route:
        - destination:
            host: catalog-stable
          weight: 100
        - destination:
            host: catalog-canary
          weight: 0
