resources: [shop.yaml, worker.yaml]
configurations: [references.yaml]
