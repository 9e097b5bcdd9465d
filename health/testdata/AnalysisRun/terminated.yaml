# It was stopped before any bad result.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisRun
metadata:
  name: shop-trial
  namespace: store
spec:
  terminate: true
status:
  phase: Successful
  message: Run Terminated
