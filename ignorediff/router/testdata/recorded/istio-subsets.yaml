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
        trafficRouting:
          istio:
            destinationRule:
              canarySubsetName: canary
              name: web
              stableSubsetName: stable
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
- apiVersion: networking.istio.io/v1beta1
  kind: VirtualService
  metadata:
    name: web
  spec:
    hosts:
    - web.example.com
    http:
    - name: primary
      route:
      - destination:
          host: web
          subset: stable
        weight: 100
      - destination:
          host: web
          subset: canary
        weight: 0
- apiVersion: networking.istio.io/v1beta1
  kind: DestinationRule
  metadata:
    name: web
  spec:
    host: web
    subsets:
    - labels:
        app: web
      name: stable
    - labels:
        app: web
      name: canary
- apiVersion: v1
  kind: Service
  metadata:
    name: web
  spec:
    ports:
    - name: http
      port: 80
      targetPort: 8080
    selector:
      app: web
paused:
- apiVersion: networking.istio.io/v1beta1
  kind: VirtualService
  metadata:
    name: web
  spec:
    hosts:
    - web.example.com
    http:
    - name: primary
      route:
      - destination:
          host: web
          subset: stable
        weight: 80
      - destination:
          host: web
          subset: canary
        weight: 20
- apiVersion: networking.istio.io/v1beta1
  kind: DestinationRule
  metadata:
    annotations:
      argo-rollouts.argoproj.io/managed-by-rollouts: web
    name: web
  spec:
    host: web
    subsets:
    - labels:
        app: web
        rollouts-pod-template-hash: 5dfb79b7ff
      name: stable
    - labels:
        app: web
        rollouts-pod-template-hash: 84c5f745db
      name: canary
promoted:
- apiVersion: networking.istio.io/v1beta1
  kind: VirtualService
  metadata:
    name: web
  spec:
    hosts:
    - web.example.com
    http:
    - name: primary
      route:
      - destination:
          host: web
          subset: stable
        weight: 100
      - destination:
          host: web
          subset: canary
        weight: 0
- apiVersion: networking.istio.io/v1beta1
  kind: DestinationRule
  metadata:
    annotations:
      argo-rollouts.argoproj.io/managed-by-rollouts: web
    name: web
  spec:
    host: web
    subsets:
    - labels:
        app: web
        rollouts-pod-template-hash: 84c5f745db
      name: stable
    - labels:
        app: web
        rollouts-pod-template-hash: 84c5f745db
      name: canary
