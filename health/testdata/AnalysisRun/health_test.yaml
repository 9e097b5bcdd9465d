tests:
  - inputPath: no-status.yaml
    healthStatus:
      status: Progressing
      message: waiting for the analysis to start
    flux: InProgress
  - inputPath: no-phase.yaml
    healthStatus:
      status: Progressing
      message: waiting for the analysis to start
    flux: InProgress
  - inputPath: pending.yaml
    healthStatus:
      status: Progressing
      message: waiting for the analysis to start
    flux: InProgress
  - inputPath: running.yaml
    healthStatus:
      status: Progressing
      message: the analysis is running
    flux: InProgress
  - inputPath: successful.yaml
    healthStatus:
      status: Healthy
      message: the analysis succeeded
    flux: Current
  - inputPath: failed.yaml
    healthStatus:
      status: Degraded
      message: 'the analysis failed: Metric "error-rate" assessed Failed'
    flux: Failed
  - inputPath: error.yaml
    healthStatus:
      status: Degraded
      message: "the analysis could not measure: the query timed out"
    flux: Failed
  - inputPath: inconclusive.yaml
    healthStatus:
      status: Degraded
      message: 'the analysis was inconclusive: Metric "error-rate" assessed Inconclusive'
    flux: Failed
  - inputPath: terminated.yaml
    healthStatus:
      status: Healthy
      message: "the analysis succeeded: Run Terminated"
    flux: Current
