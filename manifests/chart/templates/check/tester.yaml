{{- if .Values.check.schedule -}}
{{- $name := printf "%s-tester" (include "flumi.name" .) -}}
{{ include "flumi.checkAccess" (list . $name) }}
---
apiVersion: batch/v1
kind: CronJob
{{ include "flumi.checkMetadata" (list . $name) }}
spec:
  schedule: {{ .Values.check.schedule | quote }}
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      backoffLimit: 0
      # One timeout for the check, one for its cleanup, and 300 s to pull the image.
      activeDeadlineSeconds: {{ add 300 (mul 2 .Values.check.timeoutSeconds) }}
      template:
        metadata:
          labels:
            {{- include "flumi.labels" . | nindent 12 }}
            app.kubernetes.io/component: check
        spec:
          {{- include "flumi.checkPod" (list . $name) | nindent 10 }}
{{- end }}
