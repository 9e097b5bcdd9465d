spec: {}
