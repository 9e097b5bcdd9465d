# Istio writes no status by default.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: shop
  namespace: store
  generation: 3
