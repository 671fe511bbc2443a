# Only those who have the RBAC verb "approve" on a Stack may approve or reject its plans, roll it
# back, or change its spec.approval or spec.windows. Bind the role below to them.
# This needs Kubernetes 1.30.
# See docs/stacks/approval.md.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: flumi-approvers
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [pulumi.com], apiVersions: ["*"], resources: [stacks], operations: [UPDATE]}
  variables:
    - name: changed
      expression: >-
        ["approved-plan", "rejected-plan", "rollback", "adopt-anyway"].filter(name,
        object.metadata.?annotations[?("pulumi.com/" + name)].orValue("") !=
        oldObject.metadata.?annotations[?("pulumi.com/" + name)].orValue(""))
    - name: set
      expression: >-
        variables.changed.filter(name,
        object.metadata.?annotations[?("pulumi.com/" + name)].orValue("") != "")
    - name: rejects
      expression: >-
        "rejected-plan" in (oldObject.?status.?rejection.hasValue() ? variables.changed : variables.set)
    - name: rule
      expression: string(object.?spec.?approval.orValue("Never"))
    - name: ruleBefore
      expression: string(oldObject.?spec.?approval.orValue("Never"))
    - name: keepsWindows
      expression: "!oldObject.?spec.?windows.hasValue() || object.?spec.?windows == oldObject.?spec.?windows"
    - name: mayApprove
      expression: authorizer.requestResource.check("approve").allowed()
  validations:
    - expression: '!("approved-plan" in variables.set) || variables.mayApprove'
      message: approving a plan needs the verb "approve" on this Stack
    - expression: '!variables.rejects || variables.mayApprove'
      message: rejecting a plan, or taking that back, needs the verb "approve" on this Stack
    - expression: '!("rollback" in variables.set) || variables.mayApprove'
      message: starting or ending a rollback needs the verb "approve" on this Stack
    - expression: '!("adopt-anyway" in variables.set) || variables.mayApprove'
      message: adopting a stack without a plan needs the verb "approve" on this Stack
    - expression: variables.ruleBefore in ["Never", variables.rule] || variables.mayApprove
      message: changing spec.approval needs the verb "approve" on this Stack
    - expression: variables.keepsWindows || variables.mayApprove
      message: changing spec.windows needs the verb "approve" on this Stack
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: flumi-approvers
spec:
  policyName: flumi-approvers
  validationActions: [Deny]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: flumi-approver
rules:
  - apiGroups: [pulumi.com]
    resources: [stacks]
    verbs: [get, list, patch, approve]
  - apiGroups: [pulumi.com]
    resources: [stackpreviews, stackruns, stackdiffs]
    verbs: [get, list]
