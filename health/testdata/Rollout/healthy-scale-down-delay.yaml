# With a router, old pods stay for a while after the release is complete.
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
      trafficRouting:
        nginx:
          stableIngress: shop
status:
  observedGeneration: "4"
  phase: Healthy
  currentPodHash: 7c9b5d6f84
  stableRS: 7c9b5d6f84
  currentStepIndex: 5
  replicas: 10
  updatedReplicas: 5
  readyReplicas: 10
  availableReplicas: 10
  conditions:
    - type: Available
      status: "True"
      reason: AvailableReason
      message: Rollout has minimum availability
    - type: Completed
      status: "True"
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
