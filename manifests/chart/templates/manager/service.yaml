{{- $name := include "flumi.name" . -}}
apiVersion: v1
kind: Service
{{ include "flumi.metadata" (list . $name .Release.Namespace) }}
spec:
  selector:
    {{- include "flumi.managerLabels" . | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: artifacts}
    - {name: metrics, port: 8383, targetPort: metrics}
