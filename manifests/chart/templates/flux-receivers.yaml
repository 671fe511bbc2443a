{{- if .Values.flux.allowReceivers -}}
{{- if .Values.watchNamespace }}
{{- fail "flux.allowReceivers cannot be used with watchNamespace, because notification-controller watches the Stacks of all namespaces. Have an administrator apply manifests/install/flux-receivers instead" }}
{{- end }}
{{- $name := printf "%s-flux-receivers" (include "flumi.wideName" .) -}}
# For a Receiver, notification-controller watches the metadata of all Stacks, and annotates some.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "flumi.metadata" (list . $name "") }}
rules:
  - apiGroups: [pulumi.com]
    resources: [stacks]
    verbs: [get, list, watch, patch]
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
{{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
---
# RBAC cannot limit a patch to one annotation, so this policy does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "flumi.metadata" (list . $name "") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [pulumi.com], apiVersions: ["*"], resources: [stacks], operations: [UPDATE]}
  # The account may be in any namespace, so the limit still holds if an overlay moves the binding.
  matchConditions:
    - name: notification-controller
      expression: request.userInfo.username.matches("^system:serviceaccount:[^:]+:notification-controller$")
  variables:
    - name: keepsSpec
      expression: object.?spec == oldObject.?spec
    # The API server itself changes managedFields.
    - name: keepsMetadata
      expression: >-
        [object.metadata, oldObject.metadata].all(fields, fields.all(key,
        key in ["annotations", "managedFields"] || object.metadata[?key] == oldObject.metadata[?key]))
    - name: after
      expression: object.metadata.?annotations.orValue({})
    - name: before
      expression: oldObject.metadata.?annotations.orValue({})
    - name: keepsOtherAnnotations
      expression: >-
        [variables.after, variables.before].all(annotations, annotations.all(key,
        key == "reconcile.fluxcd.io/requestedAt" || variables.after[?key] == variables.before[?key]))
  validations:
    - expression: variables.keepsSpec && variables.keepsMetadata && variables.keepsOtherAnnotations
      message: notification-controller may change only the annotation reconcile.fluxcd.io/requestedAt
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "flumi.metadata" (list . $name "") }}
spec:
  policyName: {{ $name | quote }}
  validationActions: [Deny]
{{- end }}
{{- end }}
