apiVersion: networking.istio.io/v1beta1
kind: VirtualService
metadata: {name: web}
spec:
  http:
    - name: primary
      match: [{uri: {prefix: /shop}}]
      route:
        - {destination: {host: web-stable}, weight: 100}
        - {destination: {host: web-canary}, weight: 0}
    - name: search
      match: [{uri: {prefix: /search}}]
      route:
        - {destination: {host: search-east}, weight: 70}
        - {destination: {host: search-west}, weight: 30}
