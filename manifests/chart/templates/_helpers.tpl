{{- define "flumi.name" -}}
{{- $own := ternary .Release.Name (printf "%s-flumi" .Release.Name) (contains "flumi" .Release.Name) -}}
{{- .Values.fullnameOverride | default $own | trunc 40 | trimSuffix "-" -}}
{{- end -}}

{{- /* The name for objects outside the release's namespace. With watchNamespace it includes the
release's namespace, because two releases may have the same name. */ -}}
{{- define "flumi.wideName" -}}
{{- include "flumi.name" . }}{{ if .Values.watchNamespace }}-{{ .Release.Namespace }}{{ end -}}
{{- end -}}

{{- define "flumi.labels" -}}
app.kubernetes.io/name: flumi
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "flumi.managerLabels" -}}
{{ include "flumi.labels" . }}
app.kubernetes.io/component: manager
{{- end -}}

{{- define "flumi.workspaceLabels" -}}
app.kubernetes.io/managed-by: flumi
pulumi.com/component: workspace
{{- end -}}

{{- /* An object's metadata. Takes a list: the root context, a name, and a namespace or "". */ -}}
{{- define "flumi.metadata" -}}
metadata:
  name: {{ index . 1 | quote }}
  {{- with index . 2 }}
  namespace: {{ . | quote }}
  {{- end }}
  labels:
    {{- include "flumi.labels" (first .) | nindent 4 }}
{{- end -}}

{{- define "flumi.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end -}}

{{- define "flumi.podSettings" -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  {{- if not .Values.assignedUserIds }}
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  {{- end }}
  seccompProfile:
    type: RuntimeDefault
{{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" }}
{{- with index $.Values $key }}
{{ $key }}:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "flumi.containerSettings" -}}
image: {{ include "flumi.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end -}}

{{- /* Binds a role to the manager. Takes a list: the root context, the role's name, and its
namespace. An empty namespace means a ClusterRole. */ -}}
{{- define "flumi.binding" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty (index . 2)) -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "flumi.metadata" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ index . 1 | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "flumi.name" (first .) }}
    namespace: {{ (first .).Release.Namespace | quote }}
{{- end -}}
