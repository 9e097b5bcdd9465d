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
      blueGreen:
        activeService: web-active
        autoPromotionEnabled: false
        previewService: web-preview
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
    name: web-active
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
    name: web-preview
  spec:
    ports:
    - name: http
      port: 80
      targetPort: 8080
    selector:
      app: web
paused:
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      argo-rollouts.argoproj.io/managed-by-rollouts: web
    name: web-active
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
    name: web-preview
  spec:
    ports:
    - name: http
      port: 80
      targetPort: 8080
    selector:
      app: web
      rollouts-pod-template-hash: 84c5f745db
promoted:
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      argo-rollouts.argoproj.io/managed-by-rollouts: web
    name: web-active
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
    name: web-preview
  spec:
    ports:
    - name: http
      port: 80
      targetPort: 8080
    selector:
      app: web
      rollouts-pod-template-hash: 84c5f745db
