apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  strategy:
    canary:
      trafficRouting:
        managedRoutes: [{name: shadow}]
      steps:
        - setWeight: 20
        - setMirrorRoute:
            name: shadow
            percentage: 35
            match: [{method: {exact: GET}}]
        - pause: {}
