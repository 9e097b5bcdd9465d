apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  strategy:
    canary:
      trafficRouting:
        managedRoutes: [{name: testers}]
      steps:
        - setWeight: 20
        - setHeaderRoute:
            name: testers
            match: [{headerName: x-tester, headerValue: {exact: "true"}}]
        - pause: {}
