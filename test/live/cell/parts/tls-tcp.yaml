apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  strategy:
    canary:
      trafficRouting:
        istio:
          virtualService:
            tlsRoutes: [{port: 443, sniHosts: [web.example.com]}]
            tcpRoutes: [{port: 5432}]
---
apiVersion: networking.istio.io/v1beta1
kind: VirtualService
metadata: {name: web}
spec:
  tls:
    - match: [{port: 8443, sniHosts: [admin.example.com]}]
      route:
        - {destination: {host: web-stable}, weight: 100}
        - {destination: {host: web-canary}, weight: 0}
    - match: [{port: 443, sniHosts: [web.example.com]}]
      route:
        - {destination: {host: web-stable}, weight: 100}
        - {destination: {host: web-canary}, weight: 0}
  tcp:
    - match: [{port: 5432}]
      route:
        - {destination: {host: web-stable}, weight: 100}
        - {destination: {host: web-canary}, weight: 0}
