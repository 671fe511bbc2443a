{{- /* Not in crds/, which Helm never upgrades, and skips if another operator's CRDs are there. */ -}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/*.pulumi.com.yaml" }}
---
{{ $.Files.Get $path }}
{{- end }}
{{- end }}
