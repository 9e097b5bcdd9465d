# The status has no phase.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisRun
metadata:
  name: shop-trial
  namespace: store
status: {}
