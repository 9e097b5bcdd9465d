tests:
  - inputPath: no-status.yaml
    healthStatus:
      status: Progressing
      message: waiting for the experiment to start
    flux: InProgress
  - inputPath: no-phase.yaml
    healthStatus:
      status: Progressing
      message: waiting for the experiment to start
    flux: InProgress
  - inputPath: pending.yaml
    healthStatus:
      status: Progressing
      message: waiting for the experiment to start
    flux: InProgress
  - inputPath: running.yaml
    healthStatus:
      status: Progressing
      message: the experiment is running
    flux: InProgress
  - inputPath: successful.yaml
    healthStatus:
      status: Healthy
      message: the experiment succeeded
    flux: Current
  - inputPath: failed.yaml
    healthStatus:
      status: Degraded
      message: 'the experiment failed: Metric "error-rate" assessed Failed'
    flux: Failed
  - inputPath: error.yaml
    healthStatus:
      status: Degraded
      message: "the experiment could not run: the analysis template was not found"
    flux: Failed
  - inputPath: inconclusive.yaml
    healthStatus:
      status: Degraded
      message: 'the experiment was inconclusive: Metric "error-rate" assessed Inconclusive'
    flux: Failed
