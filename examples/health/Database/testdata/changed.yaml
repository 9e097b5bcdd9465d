apiVersion: example.com/v1
kind: Database
metadata:
  name: orders
  generation: 3
status:
  observedGeneration: 2
