tests:
  - inputPath: testdata/ready.yaml
    healthStatus:
      status: Healthy
    flux: Current
  - inputPath: testdata/disk-full.yaml
    healthStatus:
      status: Degraded
      message: the disk is full
    flux: Failed
  - inputPath: testdata/changed.yaml
    healthStatus:
      status: Progressing
      message: waiting for the operator
    flux: InProgress
