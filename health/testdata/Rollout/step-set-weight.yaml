# The canary is scaling up for a weight.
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
status:
  observedGeneration: "4"
  phase: Progressing
  message: more replicas need to be updated
  currentPodHash: 7c9b5d6f84
  stableRS: 6d4f8b7c59
  currentStepIndex: 3
  replicas: 5
  updatedReplicas: 2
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
    - type: Progressing
      status: "True"
      reason: ReplicaSetUpdated
      message: 'ReplicaSet "shop-7c9b5d6f84" is progressing.'
