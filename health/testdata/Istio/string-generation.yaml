# Flux alone fails on this string.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: shop
  namespace: store
  generation: 3
status:
  observedGeneration: "3"
