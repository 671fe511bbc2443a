{{- if .Values.check.helmTest -}}
{{- $name := printf "%s-test" (include "flumi.name" .) -}}
{{- /* Only the pod is a hook, because `helm test --logs` assumes that every hook is a pod. */ -}}
{{ include "flumi.checkAccess" (list . $name) }}
---
apiVersion: v1
kind: Pod
{{ include "flumi.checkMetadata" (list . $name) }}
  annotations:
    helm.sh/hook: test
spec:
  {{- include "flumi.checkPod" (list . $name) | nindent 2 }}
{{- end }}
