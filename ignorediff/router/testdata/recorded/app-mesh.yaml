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
        canaryService: web-canary
        stableService: web-stable
        steps:
        - setWeight: 20
        - pause: {}
        trafficRouting:
          appMesh:
            virtualNodeGroup:
              canaryVirtualNodeRef:
                name: web-canary
              stableVirtualNodeRef:
                name: web-stable
            virtualService:
              name: web
              routes:
              - primary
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
- apiVersion: v1
  kind: Service
  metadata:
    name: web-stable
  spec:
    ports:
    - name: http
      port: 80
      targetPort: 8080
    selector:
      app: web
- apiVersion: v1
  kind: Service
  metadata:
    name: web-canary
  spec:
    ports:
    - name: http
      port: 80
      targetPort: 8080
    selector:
      app: web
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualService
  metadata:
    name: web
  spec:
    provider:
      virtualRouter:
        virtualRouterRef:
          name: web
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualRouter
  metadata:
    name: web
  spec:
    routes:
    - httpRoute:
        action:
          weightedTargets:
          - virtualNodeRef:
              name: web-stable
            weight: 100
          - virtualNodeRef:
              name: web-canary
            weight: 0
        match:
          prefix: /
      name: primary
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualNode
  metadata:
    name: web-stable
  spec:
    podSelector:
      matchLabels:
        app: web
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualNode
  metadata:
    name: web-canary
  spec:
    podSelector:
      matchLabels:
        app: web
paused:
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      argo-rollouts.argoproj.io/managed-by-rollouts: web
    name: web-stable
  spec:
    ports:
    - name: http
      port: 80
      targetPort: 8080
    selector:
      app: web
      rollouts-pod-template-hash: 5dfb79b7ff
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      argo-rollouts.argoproj.io/managed-by-rollouts: web
    name: web-canary
  spec:
    ports:
    - name: http
      port: 80
      targetPort: 8080
    selector:
      app: web
      rollouts-pod-template-hash: 84c5f745db
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualRouter
  metadata:
    name: web
  spec:
    routes:
    - httpRoute:
        action:
          weightedTargets:
          - virtualNodeRef:
              name: web-stable
            weight: 80
          - virtualNodeRef:
              name: web-canary
            weight: 20
        match:
          prefix: /
      name: primary
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualNode
  metadata:
    name: web-stable
  spec:
    podSelector:
      matchLabels:
        app: web
        rollouts-pod-template-hash: 5dfb79b7ff
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualNode
  metadata:
    name: web-canary
  spec:
    podSelector:
      matchLabels:
        app: web
        rollouts-pod-template-hash: 84c5f745db
promoted:
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      argo-rollouts.argoproj.io/managed-by-rollouts: web
    name: web-stable
  spec:
    ports:
    - name: http
      port: 80
      targetPort: 8080
    selector:
      app: web
      rollouts-pod-template-hash: 84c5f745db
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      argo-rollouts.argoproj.io/managed-by-rollouts: web
    name: web-canary
  spec:
    ports:
    - name: http
      port: 80
      targetPort: 8080
    selector:
      app: web
      rollouts-pod-template-hash: 84c5f745db
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualRouter
  metadata:
    name: web
  spec:
    routes:
    - httpRoute:
        action:
          weightedTargets:
          - virtualNodeRef:
              name: web-stable
            weight: 100
          - virtualNodeRef:
              name: web-canary
            weight: 0
        match:
          prefix: /
      name: primary
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualNode
  metadata:
    name: web-stable
  spec:
    podSelector:
      matchLabels:
        app: web
        rollouts-pod-template-hash: 84c5f745db
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualNode
  metadata:
    name: web-canary
  spec:
    podSelector:
      matchLabels:
        app: web
        rollouts-pod-template-hash: canary-hash
