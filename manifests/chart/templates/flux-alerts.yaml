{{- if and .Values.flux.sendAlerts (not .Values.watchNamespace) -}}
{{- $name := printf "%s-flux-alerts" (include "flumi.wideName" .) -}}
# For an Alert with matchLabels, notification-controller reads the labels of Programs and Stacks.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "flumi.metadata" (list . $name "") }}
rules:
  - apiGroups: [pulumi.com]
    resources: [programs, stacks]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "flumi.metadata" (list . $name "") }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name | quote }}
subjects:
  - kind: ServiceAccount
    name: notification-controller
    namespace: {{ .Values.flux.namespace | quote }}
{{- end }}
