# It was just created.
apiVersion: argoproj.io/v1alpha1
kind: Experiment
metadata:
  name: shop-trial
  namespace: store
