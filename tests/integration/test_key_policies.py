"""The admission policies that name an unknown key, on the real API server."""

import json

import pytest
import yaml

from flumi.sandbox.sandbox import Sandbox
from tests.support.cluster import Cluster, unique
from tests.support.install import STRICTLY, rendered
from tests.support.misspelling import VALID, manifest, with_an_unknown_key
from tests.support.waiting import eventually

MISSPELT = manifest("Stack", spec={"stack": "dev", "destroyOnFinalise": True})
NAMED = 'unknown key "destroyOnFinalise" in spec'
STACKS = "/apis/pulumi.com/v1/namespaces/default/stacks"


@pytest.fixture(scope="module")
def cluster(tools):
    """The policies apply to every namespace, so they get a cluster of their own."""
    with Sandbox(tools, manager=False) as sandbox:
        yield Cluster(sandbox)


def dry_run(cluster, *objects):
    command = ("apply", "--server-side", "--dry-run=server", "--filename=-")
    return cluster.kubectl(*command, input="".join(map(json.dumps, objects)), check=False)


def set_action(cluster, action):
    objects = rendered({"crds": {"unknownKeys": action}}).items()
    policies = [obj for (kind, _), obj in objects if kind.startswith("ValidatingAdmissionPolicy")]
    cluster.kubectl("apply", *STRICTLY, "--filename=-", input=yaml.dump_all(policies))
    words = {"Warn": "Warning: ", "Deny": "denied request"}[action]
    probes = (MISSPELT, manifest("Program", bogus=1))
    eventually(lambda: dry_run(cluster, *probes).stderr.count(words) == 2)


def refusal(cluster, obj):
    path = f"/apis/{obj['apiVersion']}/namespaces/default/{obj['kind'].lower()}s"
    status, answer = cluster.send("POST", f"{path}?dryRun=All&fieldValidation=Strict", obj)
    return json.loads(answer)["message"] if status != 201 else None


@pytest.fixture
def denying(cluster):
    set_action(cluster, "Deny")
    return cluster


def test_kubectl_warns_and_applies(cluster):
    set_action(cluster, "Warn")
    done = dry_run(cluster, MISSPELT)
    assert (done.returncode, done.stderr.endswith(f": {NAMED}\n")) == (0, True)


def test_valid_objects_are_admitted(denying):
    no_value = manifest("Program", program={"resources": {"a": None}})
    assert [refusal(denying, obj) for obj in (*VALID, no_value)] == [None] * (len(VALID) + 1)


def test_an_unknown_key_is_named_wherever_it_is(denying):
    for keys, obj in with_an_unknown_key():
        message = refusal(denying, obj)
        assert '"bogus"' in message
        assert all(key in message for key in keys if isinstance(key, str))
        assert "hunter2" not in message


def test_the_older_version_is_checked_too(denying):
    assert refusal(denying, MISSPELT | {"apiVersion": "pulumi.com/v1alpha1"}).endswith(NAMED)


def test_a_key_with_a_line_break_is_quoted(denying):
    obj = manifest("Program", program={"resources": {"a\nb": {"type": "a:b:C", "c\nd": 1}}})
    assert refusal(denying, obj).endswith('unknown key "c\\nd" in program.resources["a\\nb"]')


def test_too_many_keys_to_list_are_still_refused(denying):
    obj = manifest("Stack", spec={"stack": "dev"} | {f"key{n}": 1 for n in range(300)})
    assert refusal(denying, obj).endswith("too many unknown keys to list: run flumi lint")


def test_up_to_1000_resources_are_checked(denying):
    def program(size):
        resources = {f"r{n}": {"type": "a:b:C", "options": {}} for n in range(size - 1)}
        return manifest("Program", program={"resources": resources | {"z": {"type": "a", "b": 1}}})

    assert refusal(denying, program(1000)).endswith('unknown key "b" in program.resources["z"]')
    assert refusal(denying, program(1001)) is None


def test_a_stored_stack_with_an_unknown_key_still_gets_its_status_and_can_be_deleted(cluster):
    set_action(cluster, "Warn")
    name = unique("stack")
    cluster.call("POST", STACKS, MISSPELT | {"metadata": {"name": name}})
    set_action(cluster, "Deny")
    path = f"{STACKS}/{name}"
    assert NAMED in json.loads(cluster.send("PATCH", path, {"spec": {"stack": "b"}})[1])["message"]

    cluster.call("PATCH", path, {"metadata": {"finalizers": ["example.com/hold"]}})
    cluster.call("PATCH", f"{path}/status", {"status": {"observedGeneration": 1}})
    cluster.call("DELETE", path)
    cluster.call("PATCH", path, {"spec": {"destroyOnFinalize": False}})
    cluster.call("PATCH", path, {"metadata": {"finalizers": None}})
    assert cluster.send("GET", path)[0] == 404
