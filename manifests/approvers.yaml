# Only those who have the RBAC verb "approve" on a Stack may approve its plans or change its
# spec.approval. Bind the role below to them. This needs Kubernetes 1.30.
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
    - name: approved
      expression: string(object.metadata.?annotations[?"pulumi.com/approved-plan"].orValue(""))
    - name: approvedBefore
      expression: string(oldObject.metadata.?annotations[?"pulumi.com/approved-plan"].orValue(""))
    - name: rule
      expression: string(object.?spec.?approval.orValue("Never"))
    - name: ruleBefore
      expression: string(oldObject.?spec.?approval.orValue("Never"))
    - name: adopts
      expression: string(object.metadata.?annotations[?"pulumi.com/adopt-anyway"].orValue(""))
    - name: adoptedBefore
      expression: string(oldObject.metadata.?annotations[?"pulumi.com/adopt-anyway"].orValue(""))
    - name: mayApprove
      expression: authorizer.requestResource.check("approve").allowed()
  validations:
    - expression: variables.approved in ["", variables.approvedBefore] || variables.mayApprove
      message: approving a plan needs the verb "approve" on this Stack
    - expression: variables.adopts in ["", variables.adoptedBefore] || variables.mayApprove
      message: adopting a stack without a plan needs the verb "approve" on this Stack
    - expression: variables.ruleBefore in ["Never", variables.rule] || variables.mayApprove
      message: changing spec.approval needs the verb "approve" on this Stack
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
    resources: [stackruns, stackdiffs]
    verbs: [get, list]
