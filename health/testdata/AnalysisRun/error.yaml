# It could not get a result.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisRun
metadata:
  name: shop-trial
  namespace: store
status:
  phase: Error
  message: the query timed out
