"""The admission policy that narrows who may approve a plan, on the real API server."""

import json

from tests.support.install import MANIFESTS
from tests.support.misspelling import manifest
from tests.support.waiting import eventually

APPROVAL = {"metadata": {"annotations": {"pulumi.com/approved-plan": "p1"}}}


def test_only_an_approver_may_approve_or_lift_the_rule(own_cluster):
    kubectl = own_cluster.kubectl

    def refusal(user, changes):
        patch = ("patch", "stack/a", "--type=merge", "--dry-run=server", "-p", json.dumps(changes))
        return kubectl(*patch, f"--as={user}", check=False).stderr

    kubectl("apply", "-f", MANIFESTS / "approvers.yaml")
    kubectl("create", "clusterrole", "editor", "--verb=get,patch", "--resource=stacks")
    kubectl("create", "rolebinding", "editor", "--clusterrole=editor", "--user=editor")
    kubectl("create", "rolebinding", "approver", "--clusterrole=flumi-approver", "--user=approver")
    stack = manifest("Stack", spec={"stack": "dev", "approval": "Always"})
    kubectl("apply", "-f", "-", input=json.dumps(stack))
    eventually(lambda: "approving a plan needs" in refusal("editor", APPROVAL))
    for rule in (None, "Never", "Destructive"):
        assert "changing spec.approval needs" in refusal("editor", {"spec": {"approval": rule}})
    assert refusal("editor", {"spec": {"stack": "prod"}}) == ""
    assert refusal("approver", APPROVAL | {"spec": {"approval": None}}) == ""
    adoption = {"metadata": {"annotations": {"pulumi.com/adopt-anyway": "true"}}}
    assert "adopting a stack without a plan needs" in refusal("editor", adoption)
    assert refusal("approver", adoption) == ""
