{{- $name := include "flumi.name" . -}}
{{- $wide := include "flumi.wideName" . -}}
{{- $scope := .Values.watchNamespace -}}
{{- $kind := ternary "ClusterRole" "Role" (empty $scope) -}}
apiVersion: v1
kind: ServiceAccount
{{ include "flumi.metadata" (list . $name .Release.Namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "flumi.metadata" (list . $wide $scope) }}
rules:
  - apiGroups: [pulumi.com]
    resources: [programs]
    verbs: [get, list, watch]
  - apiGroups: [pulumi.com]
    resources: [programs/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  {{- if .Values.stacks }}
  - apiGroups: [pulumi.com]
    resources: [stacks]
    verbs: [get, list, watch, patch]
  - apiGroups: [pulumi.com]
    resources: [stacks/status, stackpreviews/status]
    verbs: [patch]
  - apiGroups: [pulumi.com]
    resources: [stackpreviews]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [pulumi.com]
    resources: [stackruns]
    verbs: [get, list, create, delete]
  - apiGroups: [pulumi.com]
    resources: [stackdiffs]
    verbs: [get, create, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [create, delete]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [buckets, externalartifacts, gitrepositories, ocirepositories]
    verbs: [list, watch]
  {{- if .Values.watchConfigs }}
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [list, watch]
  {{- end }}
  {{- if not $scope }}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [stacks.pulumi.com]
    verbs: [get]
  {{- end }}
  {{- end }}
  {{- if .Values.externalArtifacts }}
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [externalartifacts]
    verbs: [list, watch, create, patch]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [externalartifacts/status]
    verbs: [patch]
  {{- end }}
  {{- with .Values.rbac.extraRules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
{{ include "flumi.binding" (list . $wide $scope) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "flumi.metadata" (list . (printf "%s-replicas" $name) .Release.Namespace) }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  {{- if .Values.stacks }}
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [flumi-manager-identity]
    verbs: [get]
  {{- end }}
---
{{ include "flumi.binding" (list . (printf "%s-replicas" $name) .Release.Namespace) }}
{{- if .Values.stacks }}
---
# Bind this role to the manager in each namespace where a Stack uses writeOutputsToSecret.
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "flumi.metadata" (list . (printf "%s-output-secrets" $wide) $scope) }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, patch, delete]
{{- if .Values.rbac.outputSecrets }}
---
{{ include "flumi.binding" (list . (printf "%s-output-secrets" $wide) $scope) }}
{{- end }}
---
# Bind this role to the manager in each namespace where a Stack follows a private git branch, or
# has a forge.
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "flumi.metadata" (list . (printf "%s-git-secrets" $wide) $scope) }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
{{- if .Values.rbac.gitSecrets }}
---
{{ include "flumi.binding" (list . (printf "%s-git-secrets" $wide) $scope) }}
{{- end }}
{{- end }}
{{- /* A Freeze has no namespace. An install that must have no cluster-wide object cannot read one. */}}
{{- if and .Values.stacks (or (not $scope) .Values.crds.install .Values.rbac.aggregate) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "flumi.metadata" (list . (printf "%s-freezes" $wide) "") }}
rules:
  - apiGroups: [pulumi.com]
    resources: [freezes]
    verbs: [list, watch]
---
{{ include "flumi.binding" (list . (printf "%s-freezes" $wide) "") }}
{{- end }}
{{- if .Values.rbac.aggregate }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "flumi.metadata" (list . (printf "%s-view" $wide) "") }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [pulumi.com]
    resources: [programs, stacks, stackpreviews, stackruns, freezes]
    verbs: [get, list, watch]
---
# This role cannot write status, because a Stack's status decides which Pulumi stack is destroyed
# when the Stack is deleted.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "flumi.metadata" (list . (printf "%s-edit" $wide) "") }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [pulumi.com]
    resources: [programs, stacks, stackpreviews]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  # These hold the values of plans and runs, so the view role does not get them.
  - apiGroups: [pulumi.com]
    resources: [stackdiffs]
    verbs: [get, list, watch]
{{- end }}
