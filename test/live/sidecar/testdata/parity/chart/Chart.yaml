apiVersion: v2
name: shop
version: 1.2.3
appVersion: "4.5"
kubeVersion: ">=1.25.0"
dependencies:
  - {name: part, version: 1.0.0, alias: cache, condition: cache.enabled}
  - {name: part, version: 1.0.0, alias: queue, condition: queue.enabled}
