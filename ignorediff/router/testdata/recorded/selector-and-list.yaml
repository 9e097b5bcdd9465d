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
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata:
    name: admin
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: admin
    strategy:
      blueGreen:
        activeService: admin-active
        autoPromotionEnabled: false
    template:
      metadata:
        labels:
          app: admin
      spec:
        containers:
        - image: web:v1
          name: web
- apiVersion: v1
  kind: Service
  metadata:
    name: admin-active
  spec:
    ports:
    - name: http
      port: 80
      targetPort: 8080
    selector:
      app: admin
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
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      argo-rollouts.argoproj.io/managed-by-rollouts: admin
    name: admin-active
  spec:
    ports:
    - name: http
      port: 80
      targetPort: 8080
    selector:
      app: admin
      rollouts-pod-template-hash: 799bfb6c9b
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
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      argo-rollouts.argoproj.io/managed-by-rollouts: admin
    name: admin-active
  spec:
    ports:
    - name: http
      port: 80
      targetPort: 8080
    selector:
      app: admin
      rollouts-pod-template-hash: 65f9858457
