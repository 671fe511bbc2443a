{{- /* The CRDs are templates, not files in crds/. Helm never upgrades the files in crds/, and
it skips them if another operator's CRDs are already installed. */ -}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/*.pulumi.com.yaml" }}
---
{{ $.Files.Get $path }}
{{- end }}
{{- end }}
