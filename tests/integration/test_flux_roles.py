"""What the shipped role for Receivers lets notification-controller do, on the real API server."""

import json
from contextlib import ExitStack

import pytest

from fileserver.programs import REQUESTED_AT
from tests.support.install import MANIFESTS, with_kustomize
from tests.support.stacks import Stacks
from tests.support.waiting import eventually

AS_FLUX = "--as=system:serviceaccount:flux-system:notification-controller"
REFUSAL = f"may change only the annotation {REQUESTED_AT}"
APPROVED = "pulumi.com/approved-plan"


def patch(stacks, name, changes, *flags):
    arguments = ("stack", name, "--type=merge", "--patch", json.dumps(changes), *flags)
    return stacks.namespace.kubectl("patch", *arguments, check=False)


def annotations(given):
    return {"metadata": {"annotations": given}}


@pytest.fixture(scope="module")
def guarded(cluster, tmp_path_factory):
    """The Stack `site`, once the role and its policy are in force. No manager looks after it."""
    stacks = Stacks(cluster.namespace(), tmp_path_factory.mktemp("guarded"))
    stacks.create("site", "site", {"pulumi.com/hold": "1"}, config={"a": "b"})
    patch(stacks, "site", {"metadata": {"labels": {"a": "b"}}})
    folder = MANIFESTS / "install/flux-receivers"
    with ExitStack() as cleanup:
        with_kustomize(cluster, folder)
        cleanup.callback(cluster.kubectl, "delete", "--kustomize", folder)
        edit = ({"spec": {"stack": "other"}}, AS_FLUX, "--dry-run=server")
        eventually(lambda: REFUSAL in patch(stacks, "site", *edit).stderr)
        yield stacks


def test_flux_may_set_and_change_the_request_to_poll(guarded):
    bare = guarded.create("site")
    for name, request in ((bare, "first"), ("site", "first"), ("site", "second")):
        assert patch(guarded, name, annotations({REQUESTED_AT: request}), AS_FLUX).stderr == ""
        assert guarded.get(name)["metadata"]["annotations"][REQUESTED_AT] == request


@pytest.mark.parametrize(
    "changes",
    [
        {"spec": {"config": {"a": "c"}}},
        annotations({REQUESTED_AT: "now", APPROVED: "a1b2"}),
        annotations({"pulumi.com/hold": "2"}),
        annotations(None),
        {"metadata": {"labels": None}},
        {"metadata": {"finalizers": ["example.com/wait"]}},
    ],
    ids=json.dumps,
)
def test_flux_may_change_nothing_else(guarded, changes):
    assert REFUSAL in patch(guarded, "site", changes, AS_FLUX).stderr


def test_the_policy_does_not_limit_other_users(guarded):
    done = patch(guarded, "site", annotations({APPROVED: "a1b2"}), "--dry-run=server")
    assert done.returncode == 0
