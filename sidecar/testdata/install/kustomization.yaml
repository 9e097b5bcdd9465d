resources:
  - repo-server.yaml
components:
  - ../../kustomize
images:
  - name: truce-sidecar
    newName: registry.example.com/truce-sidecar
    newTag: TAG
