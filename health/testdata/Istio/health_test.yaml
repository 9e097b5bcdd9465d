tests:
  - inputPath: no-status.yaml
    flux: Current
  - inputPath: string-generation.yaml
    flux: Current
  - inputPath: string-generation-behind.yaml
    flux: Current
  - inputPath: integer-generation.yaml
    flux: Current
  - inputPath: integer-generation-behind.yaml
    flux: InProgress
