replicas: 3
limits: {cpu: null}
from: the chart
