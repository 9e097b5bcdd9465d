apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
spec:
  strategy:
    canary:
      stableService: stable
      canaryService: canary
      trafficRouting:
        managedRoutes: [{name: testers}, {name: shadow}]
        istio:
          virtualService:
            name: shop
            routes: [web, "odd, name&100%=~ü"]
            tlsRoutes: [{port: 443, sniHosts: [b.example, a.example]}]
            tcpRoutes: [{port: 5432}]
      steps:
      - setHeaderRoute: {name: testers, match: [{headerName: x-tester, headerValue: {exact: "yes"}}]}
      - setMirrorRoute: {name: shadow, match: [{method: {exact: GET}}]}
      - experiment: {templates: [{name: trial, specRef: canary, weight: 20}]}
---
apiVersion: networking.istio.io/v1alpha3
kind: VirtualService
metadata:
  name: shop
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      http-destinations name=odd%2C%20name%26100%25=%7Eü,web host=~shop-[a-z0-9]+(-[0-9]+){2,3}-trial
      http-routes name=shadow,testers
      http-weights name=odd%2C%20name%26100%25=%7Eü,web host=canary,stable
      tcp-destinations port=5432 host=~shop-[a-z0-9]+(-[0-9]+){2,3}-trial
      tcp-weights port=5432 host=canary,stable
      tls-destinations port=443&sniHosts=a.example,b.example host=~shop-[a-z0-9]+(-[0-9]+){2,3}-trial
      tls-weights port=443&sniHosts=a.example,b.example host=canary,stable
      end
spec:
  hosts: [a.example, b.example]
  http:
  - name: static
    route:
    - {destination: {host: stable}, weight: 70}
    - {destination: {host: canary}, weight: 30}
  - name: "odd, name&100%=~ü"
    route:
    - {destination: {host: stable}, weight: 100}
    - {destination: {host: canary}}
  - name: web
    route:
    - {destination: {host: stable.shop.svc.cluster.local}, weight: 100}
    - {destination: {host: canary.shop.svc.cluster.local}, weight: 0}
  tls:
  - match: [{port: 443, sniHosts: [a.example]}]
    route:
    - {destination: {host: stable}, weight: 70}
    - {destination: {host: canary}, weight: 30}
  - match: [{port: 443, sniHosts: [b.example]}, {port: 443, sniHosts: [a.example]}]
    route:
    - {destination: {host: stable}, weight: 100}
    - {destination: {host: canary}, weight: 0}
  tcp:
  - match: [{port: 5432}]
    route:
    - {destination: {host: stable}, weight: 100}
    - {destination: {host: canary}, weight: 0}
---
apiVersion: v1
kind: Service
metadata:
  name: stable
  labels:
    truce.gitops/guard: "on"
  annotations:
    truce.gitops/claims: |-
      v1
      managed-by
      selector
      end
spec:
  selector: {app: shop}
  ports: [{port: 80}]
