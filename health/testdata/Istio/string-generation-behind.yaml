# No expression that accepts a missing status can wait for this one.
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: shop
  namespace: store
  generation: 3
status:
  observedGeneration: "2"
