{{- if false }}
kind: Never
{{- end }}
