nameReference:
  - kind: Service
    fieldSpecs:
      - {kind: Rollout, path: spec/strategy/blueGreen/activeService}
