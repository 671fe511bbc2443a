{{- /* controllers/api/signatures.py reads a name in the same way, and knows the policy's name.
A new Stack is not checked, so that a backup can be restored. Its names count as unverified. */ -}}
{{- $name := "flumi-signatures" }}
{{- if and .Values.crds.install (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "flumi.metadata" (list . $name "") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [pulumi.com], apiVersions: ["*"], resources: [stacks], operations: [UPDATE]}
  variables:
    - name: changedFirstLines
      expression: >-
        ["approved-plan", "rejected-plan", "rollback", "signature-check"]
        .map(name, "pulumi.com/" + name)
        .filter(key, object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
        .map(key, string(object.metadata.?annotations[?key].orValue("")).split("\n", 2)[0])
  validations:
    - expression: >-
        variables.changedFirstLines.all(line,
        !line.contains(" by ") || line.split(" by ", 2)[1] == request.userInfo.username)
      messageExpression: '"the name after \"by\" must be your own, which is " + request.userInfo.username'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "flumi.metadata" (list . $name "") }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
