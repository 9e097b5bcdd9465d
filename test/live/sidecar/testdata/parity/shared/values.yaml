from: the root
queue: {enabled: true}
