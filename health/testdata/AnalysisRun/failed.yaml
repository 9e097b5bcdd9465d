# A metric failed.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisRun
metadata:
  name: shop-trial
  namespace: store
status:
  phase: Failed
  message: 'Metric "error-rate" assessed Failed'
