"""The admission policies on who may decide, and in whose name, on the real API server."""

import json

import pytest

from flumi.sandbox.sandbox import Sandbox
from tests.support.cluster import Cluster
from tests.support.install import MANIFESTS
from tests.support.misspelling import manifest
from tests.support.waiting import eventually

WINDOW = {"name": "night", "type": "Deny", "schedule": "0 22 * * *", "duration": "8h"}
SIGNED = ("approved-plan", "rejected-plan", "rollback")


def annotation(name, value):
    return {"metadata": {"annotations": {f"pulumi.com/{name}": value}}}


@pytest.fixture(scope="module")
def refusal(tools):
    """Returns why a user may not make a change to a Stack with a rollback and a rejection."""
    with Sandbox(tools, manager=False) as sandbox:
        kubectl = Cluster(sandbox).kubectl

        def refusal(user, changes, name="a"):
            patch = ("patch", "stack", name, "--type=merge", "-p", json.dumps(changes))
            return kubectl(*patch, "--dry-run=server", f"--as={user}", check=False).stderr

        kubectl("apply", "-f", MANIFESTS / "install/key-policies/signatures.yaml")
        kubectl("apply", "-f", MANIFESTS / "approvers.yaml")
        kubectl("create", "clusterrole", "editor", "--verb=get,patch", "--resource=stacks")
        kubectl("create", "rolebinding", "editor", "--clusterrole=editor", "--user=editor")
        kubectl("create", "rolebinding", "bob", "--clusterrole=flumi-approver", "--user=bob")
        stack = manifest("Stack", spec={"stack": "dev", "approval": "Always", "windows": [WINDOW]})
        plain = manifest("Stack", spec={"stack": "dev"}) | {"metadata": {"name": "plain"}}
        kubectl("apply", "-f", "-", input=json.dumps(plain))
        eventually(lambda: refusal("editor", annotation("approved-plan", "p1"), "plain"))
        eventually(lambda: refusal("bob", annotation("approved-plan", "p1 by ann"), "plain"))
        # A restore creates a Stack with others' names.
        stack["metadata"] |= annotation("rollback", "c1 by ann")["metadata"]
        stack["metadata"]["annotations"]["pulumi.com/rejected-plan"] = "p0"
        kubectl("create", "-f", "-", input=json.dumps(stack))
        rejection = {"status": {"rejection": {"plan": {"id": "p0", "run": "plan-0", "type": "up"}}}}
        kubectl(
            "patch", "stack/a", "--subresource=status", "--type=merge", "-p", json.dumps(rejection)
        )
        yield refusal


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (annotation("approved-plan", "p1"), "approving a plan needs"),
        (annotation("approved-plan", "p1 override"), "approving a plan needs"),
        (annotation("rejected-plan", "p1"), "rejecting a plan, or taking that back, needs"),
        (annotation("rejected-plan", None), "rejecting a plan, or taking that back, needs"),
        (annotation("rollback", "c2"), "starting or ending a rollback needs"),
        (annotation("rollback", "end"), "starting or ending a rollback needs"),
        (annotation("adopt-anyway", "true"), "adopting a stack without a plan needs"),
        ({"spec": {"approval": None}}, "changing spec.approval needs"),
        ({"spec": {"approval": "Destructive"}}, "changing spec.approval needs"),
        ({"spec": {"windows": None}}, "changing spec.windows needs"),
        ({"spec": {"windows": [WINDOW | {"duration": "1m"}]}}, "changing spec.windows needs"),
    ],
)
def test_only_an_approver_may_decide_or_lift_a_rule(refusal, changes, words):
    assert words in refusal("editor", changes)
    assert refusal("bob", changes) == ""


def test_an_editor_may_edit_and_add_a_first_rule(refusal):
    assert refusal("editor", {"spec": {"stack": "prod"}}) == ""
    assert refusal("editor", {"spec": {"approval": "Always", "windows": [WINDOW]}}, "plain") == ""


@pytest.mark.parametrize("name", SIGNED)
def test_a_name_must_be_the_callers_own(refusal, name):
    assert refusal("bob", annotation(name, "p1 by bob\nas asked by ann")) == ""
    for value in ("p1 by ann", "p1 by ann by bob", "p1 by bob by ann", "p1 by ann\n by bob"):
        assert "must be your own, which is bob" in refusal("bob", annotation(name, value))


def test_nobody_adds_a_comment_in_anothers_name(refusal):
    assert "must be your own" in refusal("bob", annotation("rollback", "c1 by ann\nmy fault"))
