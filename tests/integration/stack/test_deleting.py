"""A deleted Stack destroys what it deployed, if that is asked for, and nothing else."""

import pytest

from flumi.sandbox.ports import reserve_port
from tests.support import install
from tests.support.agent import write_files
from tests.support.cluster import unique
from tests.support.commands import run
from tests.support.manager import Manager
from tests.support.projects import file_resource, project
from tests.support.stacks import WITH_STACKS, Stacks
from tests.support.waiting import eventually


@pytest.mark.long
def test_a_foreground_deletion_destroys_and_can_remove_the_pulumi_stack(stacks):
    program, namespace = stacks.program(), stacks.namespace
    name = stacks.create(program, updateTemplate={"spec": {"remove": True}})
    stacks.ready(name)
    namespace.kubectl("delete", f"stack/{name}", "--cascade=foreground", "--timeout=90s")
    assert stacks.content(program) is None
    assert not list(stacks.folder.glob("state/.pulumi/stacks/*/dev.json"))
    eventually(lambda: not stacks.pod(name))
    assert eventually(lambda: namespace.events(name, "StackDestroyed"))


def test_a_destroy_targets_the_recorded_stack_whatever_the_spec_says(stacks):
    program = stacks.program()
    name = stacks.create(program)
    stacks.ready(name)
    (stacks.folder / "elsewhere").mkdir()
    stacks.edit(name, stack="other", backend=f"file://{stacks.folder}/elsewhere", suspend=True)
    stacks.delete(name)
    stacks.edit(name, suspend=False)
    stacks.gone(name)
    assert stacks.content(program) is None
    assert [path.name for path in stacks.folder.glob("*/.pulumi/stacks/*/*.json")] == ["dev.json"]


@pytest.mark.long
def test_a_destroy_needs_neither_the_source_nor_the_secrets_nor_the_old_pod(stacks):
    secret, program = unique("secret"), stacks.program()
    stacks.secret(secret, word="hunter2")
    config = {"word": {"type": "Secret", "secret": {"name": secret, "key": "word"}}}
    name = stacks.create(program, workspaceReclaimPolicy="Delete", secretsRef=config)
    stacks.ready(name)
    eventually(lambda: not stacks.pod(name))
    stacks.namespace.kubectl("delete", f"program/{program}", f"secret/{secret}")
    stacks.delete(name)
    stacks.gone(name)
    assert stacks.content(program) is None


@pytest.mark.long
def test_a_failed_destroy_keeps_the_finalizer_until_the_user_lets_go(stacks):
    program = stacks.program()
    stacks.namespace.patch(program, program={"resources": {"file": {"options": {"protect": True}}}})
    name = stacks.create(program)
    stacks.ready(name, program)
    stacks.delete(name)
    stacks.reason(name, "RetryingAfterFailure", "protected")
    stacks.edit(name, destroyOnFinalize=False)
    stacks.gone(name)
    assert stacks.content(program) == "one"


@pytest.mark.long
def test_a_destroy_does_not_create_a_pulumi_stack_that_has_vanished(stacks):
    name = stacks.as_if_deployed(stacks.program())
    stacks.delete(name)
    stacks.reason(name, "StackNotFound", "turn destroyOnFinalize off")
    assert not list(stacks.folder.glob("state/.pulumi/stacks/*/*"))


@pytest.mark.long
def test_a_stack_that_another_operator_deployed_from_git_is_destroyed(stacks, cleanup):
    files = project(resources={"file": file_resource(stacks.folder / "made", "one")})
    pulumi = {"env": stacks.env, "cwd": write_files(stacks.folder / "project", files)}
    run("pulumi", "stack", "init", "dev", **pulumi)
    run("pulumi", "up", "--yes", "--skip-preview", **pulumi)
    name = stacks.create(projectRepo=f"https://127.0.0.1:{reserve_port(cleanup)}/a", branch="main")
    stacks.reason(name, "NotReadyInProgress", "cannot read the repository")
    last = {"state": "succeeded", "lastAttemptedCommit": "1"}
    stacks.set_status(name, lastUpdate=last, projectInfo={"name": "demo", "runtime": "yaml"})
    assert stacks.content("made") == "one"
    stacks.delete(name)
    stacks.gone(name)
    assert stacks.content("made") is None


@pytest.mark.long
def test_a_terminating_namespace_says_what_to_do(own_stacks, start_manager):
    stacks = own_stacks
    start_manager(WITH_STACKS, "--leader-election-namespace=default")  # Its own Secret goes there.
    name = stacks.as_if_deployed(stacks.program())
    stacks.cluster.call("DELETE", stacks.namespace.core)
    stacks.reason(name, "NamespaceTerminating", "set destroyOnFinalize to false")


def test_deleting_the_crd_destroys_nothing(own_cluster, cleanup, tmp_path):
    """This holds for a manager that may read CRDs, and for one that has only a Role."""
    wide, narrow, names = own_cluster.namespace(), install.in_one_namespace(own_cluster), {}
    Manager(own_cluster.sandbox, cleanup, f"--namespace={wide.name}", WITH_STACKS)
    install.shipped_manager(narrow, cleanup)
    for namespace in (wide, narrow):
        (folder := tmp_path / namespace.name).mkdir()
        stacks = Stacks(namespace, folder)
        names[namespace] = stacks.as_if_deployed(stacks.program())
    own_cluster.kubectl("delete", "crd/stacks.pulumi.com", "--timeout=60s")
    assert eventually(lambda: all(ns.events(name, "DestroySkipped") for ns, name in names.items()))
    assert not list(own_cluster.sandbox.logs.glob("pod_*"))


def test_an_orphaning_deletion_leaves_the_resources_and_says_so(stacks):
    name = stacks.as_if_deployed(stacks.program())
    stacks.delete(name, propagationPolicy="Orphan")
    assert "--cascade=orphan" in stacks.skipped_destroy(name)


@pytest.mark.long
def test_an_orphaning_deletion_is_noticed_though_no_manager_saw_it(own_stacks, start_manager):
    stacks, first = own_stacks, start_manager(WITH_STACKS)
    program = stacks.program()
    name = stacks.create(program, workspaceReclaimPolicy="Delete")
    stacks.ready(name)
    eventually(lambda: not stacks.pod(name))
    first.stop()
    stacks.delete(name, propagationPolicy="Orphan")
    eventually(lambda: "orphan" not in stacks.get(name)["metadata"]["finalizers"])

    start_manager(WITH_STACKS)
    assert "--cascade=orphan" in stacks.skipped_destroy(name)
    assert stacks.content(program) == "one"
