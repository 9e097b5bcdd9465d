# An open-ended pause step counts as healthy.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
  namespace: store
  generation: 4
  annotations:
    rollout.argoproj.io/revision: "2"
    truce.gitops/paused-is-healthy: "true"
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
status:
  observedGeneration: "4"
  phase: Paused
  message: CanaryPauseStep
  currentPodHash: 7c9b5d6f84
  stableRS: 6d4f8b7c59
  currentStepIndex: 4
  replicas: 5
  updatedReplicas: 3
  readyReplicas: 5
  availableReplicas: 5
  controllerPause: true
  pauseConditions:
    - reason: CanaryPauseStep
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
