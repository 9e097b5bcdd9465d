# Written by Argo Rollouts v1.10.0. To record again: go -C test/live test . -run TestClaims -update
git:
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata:
    name: web
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: web
    strategy:
      canary:
        steps:
        - setWeight: 20
        - pause: {}
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - image: web:v1
          name: web
- apiVersion: v1
  data:
    colour: blue
  kind: ConfigMap
  metadata:
    name: other
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    name: web
  spec:
    maxReplicas: 10
    metrics:
    - resource:
        name: cpu
        target:
          averageUtilization: 80
          type: Utilization
      type: Resource
    minReplicas: 2
    scaleTargetRef:
      apiVersion: argoproj.io/v1alpha1
      kind: Rollout
      name: web
paused:
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata:
    annotations: {}
    name: web
  spec:
    replicas: 5
    selector:
      matchLabels:
        app: web
    strategy:
      canary:
        steps:
        - setWeight: 20
        - pause: {}
promoted:
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata:
    annotations: {}
    name: web
  spec:
    replicas: 5
    selector:
      matchLabels:
        app: web
    strategy:
      canary:
        steps:
        - setWeight: 20
        - pause: {}
