apiVersion: example.com/v1
kind: Database
metadata:
  name: orders
  generation: 2
status:
  observedGeneration: 2
  error: the disk is full
