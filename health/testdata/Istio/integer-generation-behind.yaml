# Flux compares an integer itself.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: shop
  namespace: store
  generation: 3
status:
  observedGeneration: 2
