# A duration with no unit counts seconds, and the router reports a weight out of 1000.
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
        - setWeight: 5
        - pause:
            duration: 90
      trafficRouting:
        nginx:
          stableIngress: shop
        maxTrafficWeight: 1000
status:
  observedGeneration: "4"
  phase: Paused
  message: CanaryPauseStep
  currentPodHash: 7c9b5d6f84
  stableRS: 6d4f8b7c59
  currentStepIndex: 1
  replicas: 6
  updatedReplicas: 1
  readyReplicas: 5
  availableReplicas: 5
  controllerPause: true
  pauseConditions:
    - reason: CanaryPauseStep
      startTime: "2026-03-02T10:00:00Z"
  canary:
    weights:
      canary:
        weight: 5
      stable:
        weight: 995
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
