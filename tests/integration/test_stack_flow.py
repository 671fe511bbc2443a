"""What a Stack does when all goes well, and what its spec can ask for."""

import json
import time

import grpc
import pytest

from agent.client import CHANNEL_OPTIONS, Agent
from agent.proto.automation_pb2 import PulumiVersionRequest
from kube.certificates import self_signed
from kube.objects import epoch_of
from tests.support.agent import refusal
from tests.support.cluster import condition, unique
from tests.support.projects import file_resource, project
from tests.support.stacks import WITH_STACKS
from tests.support.waiting import eventually


def secret_ref(name, key):
    return {"type": "Secret", "secret": {"name": name, "key": key}}


def literal(value):
    return {"type": "Literal", "literal": {"value": value}}


def test_the_infrastructure_follows_the_program_and_goes_with_the_stack(stacks):
    namespace, manager = stacks.namespace, stacks.namespace.manager
    program = stacks.program(outputs={"size": "${file.size}"})
    name = stacks.create(
        program, "a" * 70 + "." + "b" * 182, updateTemplate={"spec": {"remove": True}}
    )
    namespace.kubectl("wait", "--for=condition=Ready", f"stack/{name}", "--timeout=90s")
    status, pod = stacks.ready(name), stacks.pod(name)
    assert (stacks.content(program), status["outputs"]) == ("one", {"size": 3})
    identity = {"project": program, "runtime": "yaml", "stack": "dev", "backend": stacks.backend}
    assert identity.items() <= status["identity"].items()
    assert (
        manager.metric("stacks_failing", name=name)
        == manager.metric("stacks_reconciling", name=name)
        == 0
    )
    assert manager.metric("stacks_active") >= 1

    stacks.rewrite(program, "three")
    status = stacks.ready(name, program)
    assert (stacks.content(program), status["outputs"]) == ("three", {"size": 5})
    assert [past["changes"] for past in status["history"]] == [
        {"same": 1, "update": 1},
        {"create": 2},
    ]
    stacks.edit(name, config={"unused": 1})
    stacks.ready(name)
    assert stacks.pod(name)["metadata"]["uid"] == pod["metadata"]["uid"]
    stacks.request(name)
    assert len(stacks.ready(name)["history"]) == 4
    assert stacks.pod(name)["metadata"]["uid"] != pod["metadata"]["uid"]
    assert manager.metric("flumi_stack_run_duration_seconds_count", type="up") >= 4

    namespace.kubectl("delete", f"stack/{name}", "--cascade=foreground", "--timeout=90s")
    assert stacks.content(program) is None
    assert not list(stacks.folder.glob("state/.pulumi/stacks/*/dev.json"))
    eventually(lambda: not stacks.pod(name))
    assert eventually(lambda: namespace.events(name, "StackDestroyed"))


def test_values_reach_pulumi_and_secrets_stay_secret(stacks):
    namespace, inputs, out = stacks.namespace, unique("inputs"), unique("outputs")
    stacks.secret(inputs, word="hunter1-from-secret", phrase="hunter2-passphrase")
    stacks.secret(f"{inputs}-env", UNASSUMING="hunter3-from-env")
    config_map = {"metadata": {"name": inputs}, "data": {"zones": '["a", "b"]', "FROM_MAP": "map"}}
    stacks.cluster.call("POST", f"{namespace.core}/configmaps", config_map)
    keys = ("plain", "word", "inline", "literal")
    config = {key: {"type": "string"} for key in keys}
    config |= {key: {"type": "array", "items": {"type": "string"}} for key in ("zones", "list")}
    outputs = {key: f"${{{key}}}" for key in config} | {"a b": 1, "a_b": 2, "huge": "x" * 40_000}
    program = stacks.program(config=config, outputs=outputs | {"leak": "is hunter3-from-env"})
    name = stacks.create(
        program,
        config={"plain": "text", "list": ["c"]},
        configRef={"zones": {"name": inputs, "key": "zones", "json": True}},
        secrets={"inline": "hunter4"},
        secretsRef={"word": secret_ref(inputs, "word"), "literal": literal("hunter5")},
        envRefs={
            "PULUMI_CONFIG_PASSPHRASE": secret_ref(inputs, "phrase"),
            "TEXT": literal("$(POD_IP)"),
        },
        envs=[inputs],
        envSecrets=[f"{inputs}-env"],
        writeOutputsToSecret={"name": out},
    )
    status = stacks.ready(name)
    (clash,) = (key for key in status["outputs"] if key.startswith("a_b-"))
    assert status["outputs"] == {
        "plain": "text",
        "zones": ["a", "b"],
        "list": ["c"],
        "a_b": 2,
        clash: 1,
        **dict.fromkeys(("word", "inline", "literal", "leak"), "[secret]"),
        "huge": "[too large]",
    }
    assert "too large for the status: huge" in condition({"status": status}, "Ready")["message"]
    data = stacks.secret_data(out)
    assert (data["word"], data["zones"], len(data["huge"])) == (
        "hunter1-from-secret",
        '["a","b"]',
        40_000,
    )
    env = stacks.agent_process(name).environ()
    assert (env["FROM_MAP"], env["TEXT"], env["PULUMI_CONFIG_PASSPHRASE"]) == (
        "map",
        "$(POD_IP)",
        "hunter2-passphrase",
    )
    logs = [log.read_text() for log in stacks.cluster.sandbox.logs.glob(f"pod_*{name}*")]
    events = stacks.cluster.call("GET", f"{namespace.core}/events")
    assert len(logs) == 3
    assert "hunter" not in str(
        [status, stacks.pod(name), events, logs, namespace.manager.logged("")]
    )

    namespace.patch(program, program={"outputs": None})
    assert '"secrets"], verbs: ["patch"]' in stacks.reason(name, "OutputsNotWritten")
    patching = {"apiGroups": [""], "resources": ["secrets"], "verbs": ["patch", "delete"]}
    namespace.grant(namespace.manager_account, [patching | {"resourceNames": [out, inputs]}])
    assert "outputs" not in stacks.ready(name, program)
    assert stacks.secret_data(out) == {}
    stacks.edit(name, writeOutputsToSecret={"name": inputs})
    stacks.reason(name, "OutputsNotWritten", "is not this Stack's")
    assert stacks.secret_data(inputs)["word"] == "hunter1-from-secret"
    assert stacks.cluster.send("GET", f"{namespace.core}/secrets/{out}")[0] == 404


def test_another_image_gets_the_agent_and_only_the_manager_may_call_it(stacks):
    program, account = stacks.program(), stacks.namespace.account([])
    volume = {"name": "state", "persistentVolumeClaim": {"claimName": unique("claim")}}
    main = {"name": "pulumi", "volumeMounts": [{"name": "state", "mountPath": "/state"}]}
    extra = {"name": "extra", "image": "any", "command": ["sh", "-c", "echo ADDED=1 > $PULUMI_ENV"]}
    extra["volumeMounts"] = [{"name": "share", "mountPath": "/share"}]
    pod_spec = {"volumes": [volume], "containers": [main], "initContainers": [extra]}
    template = {
        "image": "pulumi/pulumi:3",
        "env": [{"name": "PYTHONHOME", "value": "/nowhere"}],
        "podTemplate": {"metadata": {"labels": {"team": "a"}}, "spec": pod_spec},
    }
    name = stacks.create(
        program,
        backend="file:///state",
        serviceAccountName=account,
        workspaceTemplate={"spec": template},
    )
    stacks.namespace.patch(program, program={"resources": None, "outputs": {"a": 1}})
    assert stacks.ready(name, program)["outputs"] == {"a": 1}
    pod = stacks.pod(name)
    assert (pod["spec"]["serviceAccountName"], pod["metadata"]["labels"]["team"]) == (account, "a")
    assert [c["name"] for c in pod["spec"]["initContainers"]] == ["bootstrap", "fetch", "extra"]
    assert "PRIVATE KEY" not in json.dumps(pod)
    assert stacks.agent_process(name).cmdline()[3].endswith("/share/agent/bin/python")

    address, stranger = f"{pod['status']['podIP']}:50051", self_signed("flumi-manager")
    trusted = pod["status"]["initContainerStatuses"][0]["state"]["terminated"]["message"].encode()
    options = [*CHANNEL_OPTIONS, ("grpc.ssl_target_name_override", "localhost")]
    managers = stacks.secret_data("flumi-manager-identity")

    def call(key=None, certificate=None):
        tls = grpc.ssl_channel_credentials(trusted, key, certificate)
        with grpc.secure_channel(address, tls, options) as channel:
            return Agent(channel).PulumiVersion(PulumiVersionRequest(), timeout=10)

    assert call(managers["tls.key"].encode(), managers["tls.crt"].encode()).version
    assert refusal(call).code() == grpc.StatusCode.UNAVAILABLE
    assert refusal(call, stranger.key, stranger.certificate).code() == grpc.StatusCode.UNAVAILABLE


def test_a_flux_source_whose_crd_comes_later(own_stacks, start_manager, serve_artifact):
    stacks, cluster, group = own_stacks, own_stacks.cluster, f"{unique('source')}.example.com"
    start_manager(WITH_STACKS)
    reference = {"apiVersion": f"{group}/v1beta2", "kind": "Repository", "name": "repo"}
    name = stacks.create(fluxSource={"sourceRef": reference, "dir": "infra"})
    stacks.reason(name, "SourceUnavailable", "install its CRD")
    cluster.install_crd(group, "Repository", "repositories")
    stacks.reason(name, "SourceUnavailable", "Repository repo not found")
    path = f"/apis/{group}/v1/namespaces/{stacks.namespace.name}/repositories"
    cluster.call(
        "POST",
        path,
        {"apiVersion": f"{group}/v1", "kind": "Repository", "metadata": {"name": "repo"}},
    )

    def publish(commit, **status):
        resources = {"file": file_resource(stacks.folder / "made", commit)}
        url, digest = serve_artifact(
            {"infra/Pulumi.yaml": project(resources=resources)["Pulumi.yaml"]}
        )
        artifact = {"url": url, "digest": digest, "revision": f"main@sha1:{commit}"}
        cluster.call("PATCH", f"{path}/repo/status", {"status": {"artifact": artifact, **status}})

    publish("lagging", conditions=[{"type": "Ready", "status": "True", "observedGeneration": 0}])
    stacks.reason(name, "StackProcessing", "waiting for Repository repo to publish")
    publish("stalled", conditions=[{"type": "Stalled", "status": "True", "message": "bad URL"}])
    stacks.reason(name, "SourceUnavailable", "is stalled: bad URL")
    assert stacks.pod(name) is None
    for commit in ("one", "two"):
        publish(commit, conditions=[])
        stacks.reason(name, "ProcessingCompleted", f"deployed revision main@sha1:{commit}")
        assert stacks.content("made") == commit


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (
            {"projectRepo": "https://example.com/a"},
            "spec.projectRepo is not supported: use fluxSource",
        ),
        ({"destroyOnFinalise": True}, 'did you mean "destroyOnFinalize"'),
        (
            {"updateTemplate": {"spec": {"type": "destroy"}}},
            "updateTemplate.spec.type is not supported",
        ),
        ({"envRefs": {"A": {"type": "Env", "env": {"name": "B"}}}}, "use a Secret or a Literal"),
        (
            {
                "secretsRef": {
                    "a": {"type": "Secret", "secret": {"name": "b", "key": "c", "namespace": "d"}}
                }
            },
            "own",
        ),
        ({"secretsRef": {"a": secret_ref("b", "../c")}}, "not a valid key"),
        ({"envSecrets": ["flumi-manager-identity"]}, "is the manager's own"),
        (
            {
                "programRef": None,
                "fluxSource": {"sourceRef": {"apiVersion": "v1", "kind": "Secret", "name": "a"}},
            },
            "GROUP/VERSION",
        ),
        ({"timeout": "soon"}, "spec.timeout is not a duration"),
        (
            {"fluxSource": {"sourceRef": {"apiVersion": "v1", "kind": "Secret", "name": "a"}}},
            "exactly one",
        ),
        (
            {"workspaceTemplate": {"spec": {"podTemplate": {"metadata": {"namespace": "a"}}}}},
            '"namespace"',
        ),
        (
            {"workspaceTemplate": {"spec": {"podTemplate": {"spec": {"containers": [{}]}}}}},
            "malformed",
        ),
        ({"serviceAccountName": "MANAGER"}, "manager's own service account"),
        (
            {
                "workspaceTemplate": {
                    "spec": {"podTemplate": {"spec": {"serviceAccount": "MANAGER"}}}
                }
            },
            "own service",
        ),
    ],
)
def test_what_cannot_be_done_stalls_and_such_a_stack_can_be_deleted(stacks, spec, words):
    spec = json.loads(json.dumps(spec).replace("MANAGER", stacks.namespace.manager_account))
    name = stacks.create(stacks.program(), **spec)
    stacks.reason(name, "SpecInvalid", words)
    assert stacks.pod(name) is None
    stacks.delete(name)
    stacks.gone(name)


def test_suspend_preview_and_targets(stacks):
    other = stacks.folder / "other"
    program = stacks.program()
    stacks.namespace.patch(program, program={"resources": {"other": file_resource(other, "")}})
    target = f"urn:pulumi:dev::{program}::localfile:index:File::file"
    name = stacks.create(program, suspend=True, preview=True, targets=[target])
    stacks.reason(name, "Suspended")
    assert stacks.pod(name) is None
    stacks.edit(name, suspend=False)
    assert stacks.ready(name)["history"][0]["changes"]["create"] == 2
    assert stacks.content(program) is None
    stacks.edit(name, preview=False, updateTemplate={"spec": {"message": "by the template"}})
    stacks.ready(name)
    assert (stacks.content(program), other.exists()) == ("one", False)
    (history,) = stacks.folder.glob("state/.pulumi/history/*/dev/*.history.json")
    assert json.loads(history.read_text())["message"] == "by the template"

    stacks.edit(name, preview=True)
    stacks.delete(name)
    stacks.gone(name)
    assert stacks.content(program) == "one"


def test_prerequisites_run_first_and_go_last(stacks):
    base = stacks.program()
    reading = {"fn::readFile": str(stacks.folder / base)}
    top = stacks.program("on ${base}", variables={"base": reading})
    second = stacks.create(top, prerequisites=[{"name": (first := unique("first"))}])
    stacks.reason(second, "PrerequisiteNotSatisfied", "does not exist")
    stacks.create(base, first, prerequisites=[{"name": second}])
    stacks.reason(second, "PrerequisiteCycle", f"{second} -> {first} -> {second}")
    stacks.edit(first, prerequisites=None, preview=True)
    stacks.reason(second, "PrerequisiteNotSatisfied", "is only previewed")
    stacks.edit(first, preview=None)
    assert len(stacks.ready(second)["history"]) == 1
    assert stacks.content(top) == "on one"

    stacks.edit(
        second,
        prerequisites=[
            {"name": first, "requirement": {"succeededWithinDuration": "1s"}},
            {"name": first},
        ],
    )
    stacks.ready(second)
    asked = stacks.ready(first)["observedReconcileRequest"]
    assert asked.startswith("after-up-")
    stacks.edit(second, config={"on": "a warm pod, long after"})
    stacks.ready(second)
    assert stacks.ready(first)["observedReconcileRequest"] != asked

    stacks.edit(second, prerequisites=[{"name": first}, {"name": "absent"}])
    stacks.namespace.kubectl("delete", "stack", first, second, "--timeout=90s")
    assert (stacks.content(base), stacks.content(top)) == (None, None)
    destroys = [
        e["object"]
        for e in stacks.namespace.manager.logged("destroy-")
        if "succeeded" in e["event"]
    ]
    assert [entry.rpartition("/")[2] for entry in destroys[-2:]] == [second, first]


def test_workspaces_are_bounded_and_idle_ones_go(own_stacks, start_manager):
    stacks = own_stacks
    start_manager(WITH_STACKS, "--max-workspaces=1", "--workspace-idle-timeout=1s")
    program, gate = stacks.waiting_program()
    holder = stacks.create(program, workspaceReclaimPolicy="Retain")
    with gate.reached():
        waiter = stacks.create(stacks.namespace.create(program={}))
        stacks.reason(waiter, "StackProcessing", "waiting for one of the 1 workspaces")
        assert stacks.pod(waiter) is None
    assert len(stacks.ready(holder)["history"]) == 1
    stacks.ready(waiter)
    eventually(lambda: not stacks.pod(waiter))
    stacks.edit(holder, config={"a": 1})
    ended = stacks.ready(holder)["lastUpdate"]["lastResyncTime"]
    eventually(lambda: time.time() > epoch_of(ended) + 3)
    assert "deletionTimestamp" not in stacks.pod(holder)["metadata"]
    stacks.edit(holder, workspaceReclaimPolicy="Delete")
    stacks.ready(holder)
    eventually(lambda: not stacks.pod(holder))
