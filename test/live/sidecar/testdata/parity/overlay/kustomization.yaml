resources: [../base]
components: [../component]
commonAnnotations: {team: shop, build: "1.10"}
labels:
  - pairs: {tier: web}
replicas:
  - {name: worker, count: 3}
images:
  - {name: worker, newName: registry.example.com/worker, newTag: "2"}
configMapGenerator:
  - name: settings
    literals: [DEBUG=no, PORT=080]
    files: [motd.txt]
secretGenerator:
  - name: login
    literals: [password=example]
patches:
  - target: {kind: Rollout}
    patch: '[{"op": "add", "path": "/spec/minReadySeconds", "value": 1}]'
