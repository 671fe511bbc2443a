{{- /* With --reuse-values, a release from before this value existed lacks it. */}}
{{- $dashboard := .Values.dashboard | default dict }}
{{- if $dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
{{ include "flumi.metadata" (list . (printf "%s-dashboard" (include "flumi.name" .)) .Release.Namespace) }}
    {{- toYaml ($dashboard.labels | default (dict "grafana_dashboard" "1")) | nindent 4 }}
data:
  flumi.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
