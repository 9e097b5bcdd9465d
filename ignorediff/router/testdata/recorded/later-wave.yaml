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
          istio:
            virtualService:
              name: web
              routes:
              - primary
    workloadRef:
      apiVersion: apps/v1
      kind: Deployment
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
          host: web-stable
        weight: 100
      - destination:
          host: web-canary
        weight: 0
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: web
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
    image: web:v1
  kind: ConfigMap
  metadata:
    annotations:
      argocd.argoproj.io/sync-wave: "1"
    name: after-release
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
      rollouts-pod-template-hash: 8576d4b949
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
      rollouts-pod-template-hash: 7b457cb9cd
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
          host: web-stable
        weight: 80
      - destination:
          host: web-canary
        weight: 20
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
      rollouts-pod-template-hash: 7b457cb9cd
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
      rollouts-pod-template-hash: 7b457cb9cd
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
          host: web-stable
        weight: 100
      - destination:
          host: web-canary
        weight: 0
