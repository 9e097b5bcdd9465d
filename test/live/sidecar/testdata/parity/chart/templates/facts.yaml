apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "shop.name" . }}
data:
  release: {{ toJson .Release | quote }}
  chart: {{ .Chart.Name }}-{{ .Chart.Version }}-{{ .Chart.AppVersion }}
  kubernetes: {{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.KubeVersion.Minor }}
  hasGroup: {{ .Capabilities.APIVersions.Has "argoproj.io/v1alpha1" | quote }}
  hasKind: {{ .Capabilities.APIVersions.Has "argoproj.io/v1alpha1/Rollout" | quote }}
  lacksGroup: {{ .Capabilities.APIVersions.Has "absent.example.com/v1" | quote }}
  lookup: {{ lookup "v1" "Namespace" "" "default" | toJson | quote }}
  big: {{ .Values.big | quote }}
  banner: {{ .Files.Get "files/banner.txt" | quote }}
  values: |
    {{- toYaml .Values | nindent 4 }}
