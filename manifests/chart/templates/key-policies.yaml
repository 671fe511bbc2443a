{{- /* The policies list the CRDs' keys, so they are installed and upgraded with the CRDs. */ -}}
{{- $action := .Values.crds.unknownKeys | default "Warn" }}
{{- $isServed := semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- if and (eq $action "Deny") (not (and .Values.crds.install $isServed)) }}
{{- fail "crds.unknownKeys=Deny needs crds.install and Kubernetes 1.30 or later" }}
{{- end }}
{{- if and .Values.crds.install $isServed (ne $action "Ignore") }}
{{- range $path, $_ := .Files.Glob "files/key-policies/*.yaml" }}
{{- $name := base $path | trimSuffix ".yaml" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "flumi.metadata" (list $ $name "") }}
spec:
  {{- $.Files.Get $path | fromYaml | toYaml | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "flumi.metadata" (list $ $name "") }}
spec:
  policyName: {{ $name }}
  validationActions: [{{ $action }}]
{{- end }}
{{- end }}
