global: {region: north}
replicas: 1
big: 10000000
limits: {cpu: 1, memory: 1Gi}
cache: {enabled: true, size: small}
queue: {enabled: false}
