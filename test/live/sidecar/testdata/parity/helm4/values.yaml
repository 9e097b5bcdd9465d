limits: {cpu: null}
big: 10000000
