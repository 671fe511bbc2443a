"""The outputs Secret is written to a real API server, with only the rights that a user grants."""

from contextlib import asynccontextmanager

import pytest

from controllers.stack.model.actions import WriteOutputs
from controllers.stack.model.results import RunReport, RunState
from controllers.stack.run import outputs
from controllers.stack.spec.resolve import read_stack
from flumi.sandbox.ports import reserve_port
from kube.client import connect
from tests.support.stacks import WITH_STACKS
from tests.support.waiting import eventually


@pytest.fixture
def writer(own_stacks):
    """Connects with those verbs on Secrets, and gives a function that writes outputs."""
    stacks, namespace = own_stacks, own_stacks.namespace
    stack = read_stack(stacks.get(stacks.create("program")))

    @asynccontextmanager
    async def allowed_to(*verbs):
        account = namespace.account([{"apiGroups": [""], "resources": ["secrets"], "verbs": verbs}])
        namespace.wait_until_allowed(account, verbs[0], "secrets")
        async with connect(str(namespace.kubeconfig_of(account))) as client:

            async def write(name, former=None, **values):
                report = RunReport("up-1", RunState.SUCCEEDED, json_outputs=values)
                return await outputs.write(client, stack, WriteOutputs(report, former, name), b"")

            yield write

    return allowed_to


async def test_a_later_run_replaces_all_the_data(own_stacks, writer):
    async with writer("create", "patch") as write:
        first = await write("out", a=b'"text"')
        assert own_stacks.secret_data("out") == {"a": "text"}
        assert await write("out", first.secret) == first
    assert own_stacks.secret_data("out") == {}


async def test_a_missing_right_is_named(writer):
    async with writer("create") as write:
        first = await write("out", a=b"1")
        second = await write("out", first.secret, a=b"2")
    assert (second.secret, second.failure.reason) == (first.secret, "OutputsNotWritten")
    assert '"secrets"], verbs: ["patch"]' in second.failure.message


async def test_a_secret_that_is_not_the_stacks_is_left_alone(own_stacks, writer):
    own_stacks.secret("theirs", word="hunter1")
    async with writer("create", "patch") as write:
        written = await write("theirs", a=b"1")
    assert "is not this Stack's" in written.failure.message
    assert own_stacks.secret_data("theirs") == {"word": "hunter1"}


async def test_the_former_secret_is_deleted_when_the_name_changes(own_stacks, writer):
    async with writer("create", "delete") as write:
        first = await write("old", a=b"1")
        assert (await write("new", first.secret, a=b"1")).secret.name == "new"
    assert own_stacks.cluster.send("GET", f"{own_stacks.namespace.core}/secrets/old")[0] == 404


async def test_a_webhook_that_is_down_is_a_failure_and_not_an_endless_wait(
    own_stacks, writer, cleanup
):
    cluster, namespace = own_stacks.cluster, own_stacks.namespace
    path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["secrets"], "operations": ["*"]}
    webhook = {
        "name": "down.flumi.test",
        "clientConfig": {"url": f"https://127.0.0.1:{reserve_port(cleanup)}"},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace.name}},
        "rules": [rule],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    async with writer("create") as write:
        cluster.call("POST", path, {"metadata": {"name": namespace.name}, "webhooks": [webhook]})
        cleanup.callback(cluster.call, "DELETE", f"{path}/{namespace.name}")
        probe = (f"{namespace.core}/secrets?dryRun=All", {"metadata": {"name": "probe"}})
        eventually(lambda: cluster.send("POST", *probe)[0] == 500)
        written = await write("out", a=b"1")
    assert "admission webhooks" in written.failure.message


@pytest.mark.long
def test_only_the_write_is_retried_when_the_secret_cannot_be_written(own_stacks, start_manager):
    stacks = own_stacks
    start_manager(WITH_STACKS)
    stacks.secret("out", word="theirs")
    name = stacks.create(
        stacks.program(outputs={"word": {"fn::secret": "hunter1"}}),
        writeOutputsToSecret={"name": "out"},
        retryMaxBackoffDurationSeconds=1,
    )
    first = stacks.reason(name, "OutputsNotWritten", "is not this Stack's")
    eventually(lambda: stacks.reason(name, "OutputsNotWritten") != first)  # It has tried again.
    stacks.cluster.call("DELETE", f"{stacks.namespace.core}/secrets/out")
    assert [past["state"] for past in stacks.ready(name)["history"]] == ["succeeded"]
    assert (stacks.secret_data("out"), stacks.pulumi_runs()) == ({"word": "hunter1"}, 1)
