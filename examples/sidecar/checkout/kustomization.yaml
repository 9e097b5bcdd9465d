resources:
  - rollout.yaml
  - services.yaml
  - virtualservice.yaml
