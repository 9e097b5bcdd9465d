# The preview is up, and promotion is not automatic.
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
    blueGreen:
      activeService: shop
      autoPromotionEnabled: false
status:
  observedGeneration: "4"
  phase: Paused
  message: BlueGreenPause
  currentPodHash: 7c9b5d6f84
  stableRS: 6d4f8b7c59
  replicas: 10
  updatedReplicas: 5
  readyReplicas: 5
  availableReplicas: 5
  blueGreen:
    activeSelector: 6d4f8b7c59
  controllerPause: true
  pauseConditions:
    - reason: BlueGreenPause
      startTime: "2026-03-02T10:00:00Z"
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
