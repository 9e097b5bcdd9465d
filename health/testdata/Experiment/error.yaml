# It could not get a result.
apiVersion: argoproj.io/v1alpha1
kind: Experiment
metadata:
  name: shop-trial
  namespace: store
status:
  phase: Error
  message: the analysis template was not found
