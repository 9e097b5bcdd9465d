# The status has neither a phase nor conditions.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
  namespace: store
  generation: 1
spec:
  replicas: 5
  strategy:
    canary:
      steps:
        - setWeight: 20
        - pause:
            duration: 10m
        - analysis:
            templates:
              - templateName: error-rate
        - setWeight: 60
        - pause: {}
status: {}
