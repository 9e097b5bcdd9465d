# A first deploy. Completed is already true, though no pod is ready.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
  namespace: store
  generation: 4
  annotations:
    rollout.argoproj.io/revision: "1"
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
  message: updated replicas are still becoming available
  currentPodHash: 7c9b5d6f84
  stableRS: 7c9b5d6f84
  currentStepIndex: 5
  replicas: 5
  updatedReplicas: 5
  conditions:
    - type: Available
      status: "False"
      reason: AvailableReason
      message: Rollout does not have minimum availability
    - type: Completed
      status: "True"
      reason: RolloutCompleted
      message: RolloutCompleted
    - type: Progressing
      status: "True"
      reason: ReplicaSetUpdated
      message: 'ReplicaSet "shop-7c9b5d6f84" is progressing.'
