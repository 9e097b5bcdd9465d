apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "web:v1"}]}
  strategy:
    canary:
      steps: [{setWeight: 20}, {pause: {}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: other}
data: {colour: blue}
