# Someone paused it between steps.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
  namespace: store
  generation: 4
  annotations:
    rollout.argoproj.io/revision: "2"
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
  paused: true
status:
  observedGeneration: "4"
  phase: Paused
  message: manually paused
  currentPodHash: 7c9b5d6f84
  stableRS: 6d4f8b7c59
  currentStepIndex: 0
  replicas: 5
  updatedReplicas: 1
  readyReplicas: 5
  availableReplicas: 5
  conditions:
    - type: Available
      status: "True"
      reason: AvailableReason
      message: Rollout has minimum availability
    - type: Completed
      status: "False"
      reason: RolloutCompleted
      message: RolloutCompleted
    - type: Healthy
      status: "False"
      reason: RolloutHealthy
      message: Rollout is not healthy
    - type: Paused
      status: "True"
      reason: RolloutPaused
      message: Rollout is paused
    - type: Progressing
      status: Unknown
      reason: RolloutPaused
      message: Rollout is paused
