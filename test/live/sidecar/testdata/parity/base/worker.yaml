apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: &labels {app: worker}
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: worker
          image: worker:1
          envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: login}}]
