healthCheckExprs:
  - apiVersion: example.com/v1
    kind: Database
    failed: has(status.error)
    current: has(status.observedGeneration)
