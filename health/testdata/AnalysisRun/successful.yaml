# It passed.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisRun
metadata:
  name: shop-trial
  namespace: store
status:
  phase: Successful
