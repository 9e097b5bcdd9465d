{{define "place"}}
  namespace: {{.Namespace}}
  labels:
    app.kubernetes.io/name: {{.Name}}
    app.kubernetes.io/part-of: {{.Team}}
{{- end}}

{{define "containers"}}
      serviceAccountName: {{.Name}}
      containers:
      - name: main
        image: registry.example/{{.Name}}:1.{{.Between 0 40}}.{{.Between 0 9}}
        ports:
        - name: http
          containerPort: 8080
        env:
        {{- range $i := .Between 2 6}}
        - name: SETTING_{{$i}}
          value: {{$.Token}}
        {{- end}}
        resources:
          requests:
            cpu: {{.Between 1 9}}00m
            memory: 256Mi
        readinessProbe:
          httpGet:
            path: /ready
            port: http
{{- end}}

{{define "ports"}}
  ports:
  - name: http
    port: 80
    targetPort: http
{{- end}}
