# Helm 4 takes a post-renderer only as a plugin. This one runs the truce on PATH:
#
#   helm plugin install ./helm-plugin
#   helm upgrade checkout ./chart --post-renderer truce
apiVersion: v1
type: postrenderer/v1
name: truce
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: truce
      args: [stamp, "-"]
