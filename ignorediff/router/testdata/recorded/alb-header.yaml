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
        - setHeaderRoute:
            match:
            - headerName: x-tester
              headerValue:
                exact: "true"
            name: testers
        - pause: {}
        trafficRouting:
          alb:
            ingress: web
            rootService: web
            servicePort: 80
          managedRoutes:
          - name: testers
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
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    annotations:
      alb.ingress.kubernetes.io/scheme: internal
    name: web
  spec:
    ingressClassName: alb
    rules:
    - host: web.example.com
      http:
        paths:
        - backend:
            service:
              name: web
              port:
                name: use-annotation
          path: /
          pathType: Prefix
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
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    annotations:
      alb.ingress.kubernetes.io/actions.testers: '{"Type":"forward","ForwardConfig":{"TargetGroups":[{"ServiceName":"web-canary","ServicePort":"80","Weight":100}]}}'
      alb.ingress.kubernetes.io/actions.web: '{"Type":"forward","ForwardConfig":{"TargetGroups":[{"ServiceName":"web-canary","ServicePort":"80","Weight":20},{"ServiceName":"web-stable","ServicePort":"80","Weight":80}]}}'
      alb.ingress.kubernetes.io/conditions.testers: '[{"field":"http-header","httpHeaderConfig":{"httpHeaderName":"x-tester","values":["true"]}}]'
      alb.ingress.kubernetes.io/scheme: internal
      rollouts.argoproj.io/managed-alb-annotations: '{"web":["alb.ingress.kubernetes.io/actions.web","alb.ingress.kubernetes.io/actions.testers","alb.ingress.kubernetes.io/conditions.testers"]}'
    name: web
  spec:
    ingressClassName: alb
    rules:
    - host: web.example.com
      http:
        paths:
        - backend:
            service:
              name: testers
              port:
                name: use-annotation
          path: /*
          pathType: ImplementationSpecific
        - backend:
            service:
              name: web
              port:
                name: use-annotation
          path: /
          pathType: Prefix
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
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    annotations:
      alb.ingress.kubernetes.io/actions.web: '{"Type":"forward","ForwardConfig":{"TargetGroups":[{"ServiceName":"web-canary","ServicePort":"80","Weight":0},{"ServiceName":"web-stable","ServicePort":"80","Weight":100}]}}'
      alb.ingress.kubernetes.io/scheme: internal
      rollouts.argoproj.io/managed-alb-annotations: '{"web":["alb.ingress.kubernetes.io/actions.web"]}'
    name: web
  spec:
    ingressClassName: alb
    rules:
    - host: web.example.com
      http:
        paths:
        - backend:
            service:
              name: web
              port:
                name: use-annotation
          path: /
          pathType: Prefix
