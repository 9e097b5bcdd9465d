# A finding can come from files that a commit does not touch, so every hook
# reads the whole repository once. Name folders in "args" to narrow it.

- id: truce-check
  name: truce check
  description: Find what would undo an Argo Rollouts release. Builds truce with Go.
  entry: truce check
  language: golang
  files: &manifests (?i)\.(ya?ml|json|tpl|env|lua)$|(^|/)Kustomization$
  pass_filenames: false

- id: truce-check-system
  name: truce check
  description: The same, with the truce that is on PATH.
  entry: truce check
  language: system
  files: *manifests
  pass_filenames: false

- id: truce-fix
  name: truce fix
  description: Write the rules that Rollouts need into the apps that apply them.
  entry: truce fix
  language: golang
  files: *manifests
  pass_filenames: false

- id: truce-health-test
  name: truce health test
  description: Run every health_test.yaml.
  entry: truce health test
  language: golang
  files: *manifests
  pass_filenames: false
