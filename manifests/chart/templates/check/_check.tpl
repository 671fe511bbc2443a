{{- /* Each template here takes a list: the root context and a name. The check runs in
watchNamespace if that is set, because the manager must handle the Stack that the check creates. */ -}}

{{- define "flumi.checkMetadata" -}}
{{- $root := first . -}}
{{ include "flumi.metadata" (list $root (last .) ($root.Values.watchNamespace | default $root.Release.Namespace)) }}
    app.kubernetes.io/component: check
{{- end -}}

{{- define "flumi.checkAccess" -}}
{{- $root := first . -}}
{{- $name := last . -}}
{{- range $account := ternary (list $name (printf "%s-workspace" $name)) (list $name) $root.Values.stacks }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "flumi.checkMetadata" (list $root $account) }}
  {{- with $root.Values.check.serviceAccountAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- with $root.Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "flumi.checkMetadata" (list $root $name) }}
rules:
  - apiGroups: [pulumi.com]
    resources: [programs]
    verbs: [get, list, create, delete]
  {{- if $root.Values.stacks }}
  - apiGroups: [pulumi.com]
    resources: [stacks]
    verbs: [get, list, create, patch, delete]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "flumi.checkMetadata" (list $root $name) }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ $root.Values.watchNamespace | default $root.Release.Namespace | quote }}
{{- end -}}

{{- define "flumi.checkPod" -}}
{{- $root := first . -}}
{{- $check := $root.Values.check -}}
{{- $backend := ternary $check.backend "file:///state" (empty $check.stateClaim) -}}
{{- $inCloud := and $root.Values.stacks (hasPrefix "http" $backend) -}}
{{- $spec := deepCopy $check.stackSpec -}}
{{- $volume := dict "name" "state" "persistentVolumeClaim" (dict "claimName" $check.stateClaim) -}}
{{- $mount := dict "name" "state" "mountPath" "/state" -}}
{{- if $check.stateClaim }}
{{- $pod := dict "volumes" (list $volume) "containers" (list (dict "name" "pulumi" "volumeMounts" (list $mount))) }}
{{- $spec = merge $spec (dict "workspaceTemplate" (dict "spec" (dict "podTemplate" (dict "spec" $pod)))) }}
{{- end -}}
serviceAccountName: {{ last . }}
restartPolicy: Never
# Gives the check time to clean up if its pod is deleted while it runs.
terminationGracePeriodSeconds: {{ int $check.timeoutSeconds }}
{{ include "flumi.podSettings" $root }}
containers:
  - name: check
    {{- include "flumi.containerSettings" $root | nindent 4 }}
    command: [flumi, check]
    args:
      - --timeout={{ int $check.timeoutSeconds }}s
      {{- if $root.Values.stacks }}
      - --service-account={{ last . }}-workspace
      {{- if and $inCloud (ne $check.accessTokenSecret "pulumi-access-token") }}
      - {{ printf "--access-token-secret=%s" $check.accessTokenSecret | quote }}
      {{- end }}
      {{- with $check.organization }}
      - {{ printf "--organization=%s" . | quote }}
      {{- end }}
      {{- range $check.envSecrets }}
      - {{ printf "--env-secret=%s" . | quote }}
      {{- end }}
      {{- with $spec }}
      - {{ printf "--stack-spec=%s" (toJson .) | replace "$" "$$" | quote }}
      {{- end }}
      {{- else }}
      - --program-only
      {{- end }}
    env:
      - name: PULUMI_HOME
        value: /scratch/pulumi
      - name: TMPDIR
        value: /scratch
      - name: PULUMI_BACKEND_URL
        value: {{ $backend | quote }}
      {{- if $inCloud }}
      # The Secret is optional so that the check can report it as missing. Otherwise the pod
      # would wait and never start.
      - name: PULUMI_ACCESS_TOKEN
        valueFrom:
          secretKeyRef: {name: {{ $check.accessTokenSecret | quote }}, key: accessToken, optional: true}
      {{- end }}
    {{- with $check.envSecrets }}
    envFrom:
      {{- range . }}
      - secretRef: {name: {{ . | quote }}}
      {{- end }}
    {{- end }}
    {{- /* With --reuse-values, a release from before this value existed does not have it. */}}
    {{- with $check.resources }}
    resources:
      {{- toYaml . | nindent 6 }}
    {{- else }}
    resources:
      requests: {cpu: 50m, memory: 128Mi}
      limits: {memory: 512Mi}
    {{- end }}
    volumeMounts:
      - {name: scratch, mountPath: /scratch}
      {{- if $check.stateClaim }}
      - {{ toJson $mount }}
      {{- end }}
volumes:
  - {name: scratch, emptyDir: {}}
  {{- if $check.stateClaim }}
  - {{ toJson $volume }}
  {{- end }}
{{- end -}}
