"""Outputs of other Stacks, watched Secrets and path filters, with real pods and a real Pulumi."""

import asyncio
import json

import pytest

from controllers.stack.config_watches import ConfigVersion
from kube.client import connect
from kube.informer import Informer
from kube.objects import SECRETS
from tests.support import install
from tests.support.cluster import unique
from tests.support.git import GitHost
from tests.support.projects import file_resource, project
from tests.support.stacks import WITH_STACKS, stacks_in
from tests.support.waiting import eventually

LABEL = "reconcile.fluxcd.io/watch=Enabled"
PASSWORD = "planted-output-password"


@pytest.fixture(scope="module")
def connected_namespace(cluster):
    values = {"watchConfigs": True, "rbac": {"outputSecrets": True}}
    with install.managed_namespace(cluster, **values) as namespace:
        yield namespace


@pytest.fixture
def connected(connected_namespace, tmp_path):
    """Stacks whose manager watches Secrets and may write outputs, with the chart's rights."""
    with stacks_in(connected_namespace, tmp_path) as stacks:
        yield stacks


def runs_of(stacks, name):
    return len(stacks.ready(name)["history"])


def taking(stack, *outputs):
    return {output: {"stack": stack, "output": output} for output in outputs}


@pytest.mark.long
def test_outputs_arrive_with_their_types_and_only_those_in_use_start_a_run(connected):
    stacks, net = connected, unique("net")
    config = {"zones": {"type": "array", "items": {"type": "string"}}, "size": {"type": "integer"}}
    config["password"] = {"type": "string", "secret": True}
    variables = {"json": {"fn::toJSON": ["${zones}", "${size}", "${password}"]}}
    outputs = {"password": "${password}", "size": "${size}"}
    program = stacks.program("${json}", config=config, variables=variables, outputs=outputs)
    reader = stacks.create(program, configFrom=taking(net, *config))
    stacks.reason(reader, "PrerequisiteNotSatisfied", "does not exist")

    secret = {"fn::secret": {"fn::readFile": str(stacks.folder / "password")}}
    (stacks.folder / "password").write_text(PASSWORD)
    exported = {"zones": ["a", "b"], "size": 3, "password": secret, "unused": {"fn::secret": "1"}}
    source = stacks.namespace.create(program={"outputs": exported})
    stacks.create(source, net, writeOutputsToSecret={"name": net})
    assert stacks.ready(reader)["outputs"] == {"password": "[secret]", "size": 3}
    assert json.loads(stacks.content(program)) == [["a", "b"], 3, PASSWORD]

    stacks.namespace.patch(source, program={"outputs": {"unused": {"fn::secret": "2"}}})
    stacks.ready(net, source)
    (stacks.folder / "password").write_text(f"{PASSWORD}-2")
    stacks.edit(net, refresh=False)
    eventually(lambda: f"{PASSWORD}-2" in stacks.content(program), seconds=stacks.wait_seconds)
    assert (runs_of(stacks, net), runs_of(stacks, reader)) == (3, 2)

    objects = stacks.namespace.kubectl("get", "stacks,stackruns,pods,events", "--output=json")
    files = [*stacks.cluster.sandbox.logs.glob("*.log"), *stacks.folder.glob("state/**/*.json")]
    assert PASSWORD not in str(objects) + "".join(
        file.read_text(errors="replace") for file in files
    )


@pytest.mark.long
@pytest.mark.timeout(600)
def test_the_last_stack_of_a_diamond_runs_once_and_is_destroyed_first(connected):
    connected.wait_seconds = 240
    stacks, first, short, long, longer, last = connected, *map(unique, "abcde")

    def passing_on(name, **others):
        text = "".join(f"${{{key}}}" for key in others) or "one"
        config = {key: {"type": "string"} for key in others}
        program = stacks.program(text, config=config, outputs={"id": "${file.content}"})
        uses = {key: {"stack": other, "output": "id"} for key, other in others.items()}
        stacks.create(program, name, configFrom=uses)
        return program

    result = passing_on(last, left=short, right=longer)
    for name, before in ((longer, long), (long, first), (short, first)):
        passing_on(name, value=before)
    start = passing_on(first)
    assert (runs_of(stacks, last), stacks.content(result)) == (1, "oneone")

    stacks.rewrite(start, "two")
    eventually(lambda: stacks.content(result) != "oneone", seconds=stacks.wait_seconds)
    assert (runs_of(stacks, last), stacks.content(result)) == (2, "twotwo")

    stacks.namespace.kubectl(
        "delete", "stack", first, short, long, longer, last, "--timeout=240s", timeout=300
    )
    order = stacks.namespace.manager.destroyed_stacks()[-5:]
    assert (order[0], order[-1]) == (last, first)


def reading_a_secret(stacks):
    """Return a Stack that writes the value of a watched Secret to a file."""
    stacks.secret(secret := unique("watched"), word="one")
    stacks.namespace.kubectl("label", "secret", secret, LABEL)
    program = stacks.program("${word}", config={"word": {"type": "string", "secret": True}})
    word = {"type": "Secret", "secret": {"name": secret, "key": "word"}}
    return stacks.create(program, secretsRef={"word": word}), program, secret


@pytest.mark.long
def test_a_rotated_secret_starts_a_run(connected):
    name, program, secret = reading_a_secret(connected)
    connected.ready(name)
    connected.change_secret(secret, word="two")
    eventually(lambda: connected.content(program) == "two", seconds=connected.wait_seconds)
    assert runs_of(connected, name) == 2
    assert connected.records(name)[0]["cause"] == f"the Secret {secret} has changed"


@pytest.mark.long
def test_a_rotation_is_noticed_after_the_manager_was_down(own_stacks, start_manager):
    manager = start_manager(WITH_STACKS, "--watch-configs")
    name, program, secret = reading_a_secret(own_stacks)
    own_stacks.ready(name)
    manager.stop()
    own_stacks.change_secret(secret, word="two")
    start_manager(WITH_STACKS, "--watch-configs")
    eventually(lambda: own_stacks.content(program) == "two", seconds=own_stacks.wait_seconds)


async def test_the_watch_gets_no_data_of_a_secret(own_stacks):
    stacks, received = own_stacks, []

    def keep(obj):
        received.append(obj)
        return ConfigVersion.from_object(obj)

    stacks.secret("listed", word="one")
    async with connect(stacks.cluster.sandbox.variables["KUBECONFIG"]) as client:
        scope = stacks.namespace.name
        informer = Informer(client, SECRETS, keep, namespace=scope, metadata_only=True)
        task, changed = asyncio.create_task(informer.run()), asyncio.Event()
        await informer.synced.wait()
        with informer.listening(lambda key, *_: key.name == "watched" and changed.set()):
            stacks.secret("watched", word="two")
            await changed.wait()
        task.cancel()
    assert [sorted(obj) for obj in received] == [["apiVersion", "kind", "metadata"]] * 2


@pytest.mark.long
def test_only_a_commit_to_its_paths_runs_a_stack(stacks, tmp_path, cleanup):
    repository = GitHost(tmp_path / "git", cleanup).repository()
    resources = {"file": file_resource(tmp_path / "made", {"fn::readFile": "./text"})}
    text = project(name=unique("project"), resources=resources)["Pulumi.yaml"]
    first = repository.commit({"app/Pulumi.yaml": text, "app/text": "one", "lib/a": "", "b": ""})
    spec = {"projectRepo": repository.url, "branch": "main"}
    name = stacks.create(**spec, repoDir="app", paths=["lib"])
    stacks.ready(name)
    bystander = stacks.create(**spec, prerequisites=[{"name": "missing"}])

    def push(files):
        commit = repository.commit(files)
        stacks.request(bystander)  # The two Stacks share a poll, and this starts it at once.
        stacks.flumi("wait", name, f"--revision={commit}")
        return commit, stacks.ready(name)["lastUpdate"], stacks.pulumi_runs()

    repository.git("config", "uploadpack.allowFilter", "false")
    commit, last, runs = push({"b": "on a warm pod"})
    assert (last["lastSuccessfulCommit"], last["seenCommit"], runs) == (first, commit, 1)
    stacks.remove_pod(name)
    commit, last, runs = push({"b": "on a new pod"})
    assert (last["seenCommit"], runs) == (commit, 1)
    repository.git("config", "uploadpack.allowFilter", "true")
    stacks.remove_pod(name)
    commit, last, runs = push({"b": "without a pod"})
    assert (last["seenCommit"], runs, stacks.pod(name)) == (commit, 1, None)
    commit, last, runs = push({"lib/a": "changed"})
    assert (last["lastSuccessfulCommit"], "seenCommit" in last, runs) == (commit, False, 2)


@pytest.mark.long
def test_a_flux_artifact_with_the_same_files_needs_no_run(stacks, serve_artifact):
    files = {"app/Pulumi.yaml": project(name=unique("project"))["Pulumi.yaml"]}
    source = stacks.flux_source(*serve_artifact(files))
    group = source["sourceRef"]["apiVersion"].partition("/")[0]
    allowed = {"apiGroups": [group], "resources": ["repositories"], "verbs": ["list", "watch"]}
    stacks.namespace.grant(stacks.namespace.manager_account, [allowed], cluster_wide=True)
    name = stacks.create(fluxSource=source | {"dir": "app"}, paths=[])
    stacks.ready(name)
    url, digest = serve_artifact(files | {"README.md": "new"})
    artifact = {"url": url, "digest": digest, "revision": "main@sha1:two"}
    path = f"/apis/{group}/v1/namespaces/{stacks.namespace.name}/repositories/repo/status"
    stacks.cluster.call("PATCH", path, {"status": {"artifact": artifact}})
    stacks.reason(name, "ProcessingCompleted", "main@sha1:two changes none of its paths")
    assert (stacks.pulumi_runs(), stacks.ready(name)["deployedSource"]["url"]) == (1, url)


@pytest.mark.long
def test_a_reader_says_how_to_get_a_deleted_outputs_secret_back(connected):
    stacks, secret = connected, unique("outputs")
    exporting = stacks.program(outputs={"password": {"fn::secret": PASSWORD}})
    producer = stacks.create(exporting, writeOutputsToSecret={"name": secret})
    stacks.ready(producer)
    stacks.namespace.kubectl("delete", "secret", secret)

    reading = stacks.program(config={"password": {"type": "string", "secret": True}})
    reader = stacks.create(reading, configFrom=taking(producer, "password"))
    message = stacks.reason(reader, "RetryingAfterFailure", f"of the Secret {secret}")
    assert f"run `flumi reconcile {producer}`" in message
    stacks.flumi("reconcile", producer)
    stacks.ready(reader)
