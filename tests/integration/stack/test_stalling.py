"""What could lose infrastructure or state stalls the Stack, and so does a pod that is refused."""

from types import SimpleNamespace

import pytest

from tests.support.cluster import unique
from tests.support.waiting import eventually

SECRET_SOURCE = {"sourceRef": {"apiVersion": "v1", "kind": "Secret", "name": "a"}}
STATE_MOUNT = {"name": "pulumi", "volumeMounts": [{"name": "state", "mountPath": "/state"}]}
SCRATCH_STATE = {
    "podTemplate": {"spec": {"volumes": [{"name": "state"}], "containers": [STATE_MOUNT]}}
}
NO_BACKEND = {"PULUMI_BACKEND_URL": {"type": "Literal", "literal": {"value": ""}}}


@pytest.fixture
def deployed(stacks):
    program = stacks.program()
    name = stacks.create(program)
    stacks.ready(name)
    return SimpleNamespace(program=program, name=name)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"destroyOnFinalise": True}, 'did you mean "destroyOnFinalize"'),
        ({"programRef": None, "fluxSource": SECRET_SOURCE}, "GROUP/VERSION"),
        ({"envSecrets": ["flumi-manager-identity"]}, "is the manager's own"),
        ({"serviceAccountName": "flumi"}, "manager's own service account"),
    ],
)
def test_an_invalid_spec_gets_no_pod_and_its_stack_can_be_deleted(stacks, spec, words):
    name = stacks.create(stacks.program(), **spec)
    stacks.reason(name, "SpecInvalid", words)
    assert stacks.pod(name) is None
    stacks.delete(name)
    stacks.gone(name)


def test_a_second_stack_for_one_pulumi_stack_stalls_however_it_names_it(stacks):
    program = stacks.program()
    owner = stacks.as_if_deployed(program)
    stacks.secret(secret := unique("backend"), PULUMI_BACKEND_URL=stacks.backend + "/")
    spec = {"stack": f"organization/{program}/dev", "backend": None, "envSecrets": [secret]}
    rival = stacks.create(program, **spec)
    stacks.reason(rival, "IdentityConflict", owner)
    stacks.delete(rival)
    stacks.gone(rival)
    assert stacks.pulumi_runs() == 0


def test_a_renamed_project_stalls_before_pulumi_runs(stacks):
    program = stacks.program()
    name = stacks.as_if_deployed(program)
    stacks.namespace.patch(program, program={"name": "renamed"})
    stacks.reason(name, "IdentityChanged", "of project renamed")
    assert not list(stacks.folder.glob("state/.pulumi/stacks/*/*"))


def test_an_emptied_program_deletes_nothing_until_that_is_allowed(stacks, deployed):
    only_a_provider = {"file": None, "files": {"type": "pulumi:providers:localfile"}}
    stacks.namespace.patch(deployed.program, program={"resources": only_a_provider})
    stacks.reason(deployed.name, "EmptyProgram", "set allowEmpty")
    assert stacks.content(deployed.program) == "one"
    stacks.edit(deployed.name, allowEmpty=True)
    stacks.ready(deployed.name)
    assert stacks.content(deployed.program) is None


@pytest.mark.parametrize(
    "spec",
    [
        {"backend": "file:///state", "workspaceTemplate": {"spec": SCRATCH_STATE}},
        {"backend": None, "envRefs": NO_BACKEND},
    ],
    ids=["on a scratch volume", "in the home folder that the project names"],
)
def test_state_that_would_go_with_the_pod_stalls(stacks, spec):
    program = stacks.program(backend={"url": "file://~"})
    stacks.reason(stacks.create(program, **spec), "EphemeralBackend")
    assert stacks.content(program) is None


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"workspaceTemplate": {"spec": {"securityProfile": "baseline"}}}, "violates PodSecurity"),
        ({"serviceAccountName": "absent"}, 'serviceaccount "absent" not found'),
    ],
)
def test_a_pod_that_is_refused_says_why_and_its_stack_can_be_deleted(stacks, spec, words):
    name = stacks.create(stacks.namespace.create(program={}), **spec)
    stacks.reason(name, "WorkspaceFailed", words)
    stacks.delete(name)
    stacks.gone(name)


def test_a_missing_secret_for_the_configuration_is_named(stacks):
    mounted = {"a": {"type": "Secret", "secret": {"name": "absent", "key": "b"}}}
    name = stacks.create(stacks.namespace.create(program={}), secretsRef=mounted)
    stacks.reason(name, "RetryingAfterFailure", "needs the key b of the Secret absent")


def test_a_pod_that_waited_for_a_secret_deploys_the_latest_revision(stacks):
    secret, program = unique("late"), stacks.program()
    name = stacks.create(program, envSecrets=[secret])
    stacks.reason(name, "StackProcessing", f'secret "{secret}" not found')
    stale = stacks.pod(name)["metadata"]["uid"]
    stacks.rewrite(program, "two")
    eventually(lambda: (pod := stacks.pod(name)) and pod["metadata"]["uid"] != stale)
    stacks.secret(secret, A="b")
    assert len(stacks.ready(name, program)["history"]) == 1
    assert stacks.content(program) == "two"


@pytest.mark.long
def test_a_stack_near_the_api_servers_limit_sheds_outputs_and_can_be_destroyed(stacks):
    program = stacks.program(outputs={f"large{n}": "y" * 30_000 for n in range(8)})
    name = stacks.create(program, config={f"key{n}": "x" * 70_000 for n in range(20)})
    assert "[too large]" in stacks.ready(name)["outputs"].values()
    stacks.delete(name)
    stacks.gone(name)
    assert stacks.content(program) is None
