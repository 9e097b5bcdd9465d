# A metric neither passed nor failed.
apiVersion: argoproj.io/v1alpha1
kind: Experiment
metadata:
  name: shop-trial
  namespace: store
status:
  phase: Inconclusive
  message: 'Metric "error-rate" assessed Inconclusive'
