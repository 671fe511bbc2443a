"""A Stack never loses infrastructure or state, and no restart strands it."""

import json
import signal

from tests.support import install
from tests.support.cluster import unique
from tests.support.manager import Manager
from tests.support.projects import file_resource, locks
from tests.support.stacks import WITH_STACKS, Stacks
from tests.support.waiting import eventually


def pulumi_runs(stacks):
    return len(list(stacks.folder.glob("state/.pulumi/history/*/dev/*.history.json")))


def in_flight(stacks, name):
    return stacks.when(name, lambda obj: obj["status"].get("currentUpdate", {}).get("lockHolder"))


def test_an_identity_cannot_change_or_be_shared_and_a_destroy_uses_the_recorded_one(stacks):
    program = stacks.program()
    name = stacks.create(program)
    stacks.ready(name)
    stacks.secret(secret := unique("backend"), PULUMI_BACKEND_URL=stacks.backend + "/")
    rival = stacks.create(
        program, stack=f"organization/{program}/dev", backend=None, envSecrets=[secret]
    )
    stacks.reason(rival, "IdentityConflict", name)
    stacks.delete(rival)
    stacks.gone(rival)

    stacks.namespace.patch(program, program={"name": "renamed"})
    stacks.reason(name, "IdentityChanged", "of project renamed")
    (stacks.folder / "elsewhere").mkdir()
    stacks.edit(name, stack="other", backend=f"file://{stacks.folder}/elsewhere")
    stacks.reason(name, "IdentityChanged", "stack other")
    assert (stacks.content(program), pulumi_runs(stacks)) == ("one", 1)

    stacks.delete(name)
    stacks.gone(name)
    assert stacks.content(program) is None
    assert [path.name for path in stacks.folder.glob("*/.pulumi/stacks/*/*.json")] == ["dev.json"]


def test_an_emptied_program_stalls_unless_that_is_allowed(stacks):
    program = stacks.namespace.create(program={})
    name = stacks.create(program)
    stacks.ready(name)
    failing = file_resource("/dev/null", "${file.size} bytes")
    resources = {"file": file_resource(stacks.folder / program, "one"), "failing": failing}
    stacks.namespace.patch(program, program={"resources": resources})
    stacks.reason(name, "RetryingAfterFailure", "File exists")
    stacks.namespace.patch(program, program={"resources": None})
    stacks.reason(name, "EmptyProgram", "set allowEmpty")
    assert stacks.content(program) == "one"
    assert stacks.namespace.manager.metric("stacks_failing", name=name) == 1
    stacks.edit(name, allowEmpty=True)
    stacks.ready(name)
    assert stacks.content(program) is None


def test_state_that_would_go_with_the_pod_stalls(stacks):
    program = stacks.program(backend={"url": "file://~"})
    main = {"name": "pulumi", "volumeMounts": [{"name": "state", "mountPath": "/state"}]}
    template = {
        "spec": {"podTemplate": {"spec": {"volumes": [{"name": "state"}], "containers": [main]}}}
    }
    by_variable = {"PULUMI_BACKEND_URL": {"type": "Literal", "literal": {"value": ""}}}
    for name in [
        stacks.create(program, backend="file:///share"),
        stacks.create(program, backend="file:///state", workspaceTemplate=template),
        stacks.create(program, backend="file://./state"),
        stacks.create(program, backend=None, envRefs=by_variable),
    ]:
        stacks.reason(name, "EphemeralBackend")
    assert stacks.content(program) is None


def test_deleting_the_crd_destroys_nothing(own_cluster, cleanup, tmp_path):
    """Both for a manager that may read CRDs and for one that has only a Role."""
    deployed = []
    wide, narrow = own_cluster.namespace(), install.in_one_namespace(own_cluster)
    Manager(own_cluster.sandbox, cleanup, f"--namespace={wide.name}", WITH_STACKS)
    install.shipped_manager(narrow, cleanup)
    for namespace in (wide, narrow):
        (folder := tmp_path / namespace.name).mkdir()
        stacks = Stacks(namespace, folder)
        program = stacks.program()
        deployed.append((stacks, program, stacks.create(program)))
    for stacks, _, name in deployed:
        stacks.ready(name)
    own_cluster.kubectl("delete", "crd/stacks.pulumi.com", "--timeout=60s")
    assert [stacks.content(program) for stacks, program, _ in deployed] == ["one", "one"]


def test_a_killed_manager_strands_nothing_and_edits_collapse(own_stacks, start_manager):
    stacks, first = own_stacks, start_manager(WITH_STACKS)
    program, gate = stacks.waiting_program()
    name = stacks.create(program)
    with gate.reached():
        status = in_flight(stacks, name)
        assert status["identity"]["stack"] == "dev"
        first.signal(signal.SIGKILL)
    eventually(lambda: (stacks.folder / "second").exists())
    second = start_manager(WITH_STACKS)
    (past,) = stacks.ready(name)["history"]
    assert (past["name"], past["changes"]) == (status["currentUpdate"]["name"], {"create": 3})
    assert pulumi_runs(stacks) == 1

    gate.close_again()
    stacks.edit(name, config={"edit": 0})
    with gate.reached():
        pod = stacks.pod(name)["metadata"]["uid"]
        second.stop()
        start_manager(WITH_STACKS)
        for number in (1, 2, 3):
            stacks.edit(name, config={"edit": number}, envs=[] if number < 3 else None)
        stacks.request(name)
        in_flight(stacks, name)
        assert stacks.pod(name)["metadata"]["uid"] == pod
    assert [past["state"] for past in stacks.ready(name)["history"]] == ["succeeded"] * 3
    assert pulumi_runs(stacks) == 3


def test_a_killed_pod_is_reported_and_its_own_lock_cleared(stacks):
    program, gate = stacks.waiting_program()
    name = stacks.create(program)
    with gate.reached():
        in_flight(stacks, name)
        stacks.kill_pod(name)
        assert "status 137" in stacks.reason(name, "RetryingAfterFailure", "next attempt at")
        assert locks(stacks.env)
    gate.close_again()
    with gate.reached():  # And in the very run that cleared that lock, Pulumi alone.
        holder = in_flight(stacks, name)["currentUpdate"]["lockHolder"]
        (pulumi,) = stacks.agent_process(name).children()
        assert holder.endswith(f"(pid {pulumi.pid})")
        pulumi.kill()
        stacks.reason(name, "RetryingAfterFailure", "killed by signal 9")
    stacks.request(name)
    status = stacks.ready(name)
    assert [past["state"] for past in status["history"]] == ["succeeded", "failed", "failed"]
    assert (stacks.folder / "second").exists()
    assert "deadLockHolder" not in status
    assert status["pendingOperations"][0].endswith("::gate, interrupted while reading")
    assert eventually(lambda: stacks.namespace.events(name, "PendingOperations"))


def test_a_lock_is_cleared_though_no_manager_heard_who_holds_it(own_stacks, start_manager):
    stacks, first = own_stacks, start_manager(WITH_STACKS)
    program, gate = stacks.waiting_program()
    name = stacks.create(program, retryMaxBackoffDurationSeconds=1)
    with gate.reached():
        in_flight(stacks, name)
        first.process.kill()
        # As if it had died a moment sooner, and another run had died before.
        unheard = {"currentUpdate": {"lockHolder": None}, "deadLockHolder": "earlier (pid 1)"}
        stacks.cluster.call("PATCH", f"{stacks.path}/{name}/status", {"status": unheard})
        (lock,) = locks(stacks.env)
        earlier = json.loads(lock.read_text()) | {"hostname": "earlier", "pid": 1}
        lock.with_name("earlier.json").write_text(json.dumps(earlier))
        stacks.kill_pod(name)
    # And as if the kill had come while Pulumi was saving its state.
    (attributes,) = stacks.folder.glob("state/.pulumi/stacks/*/dev.json.attrs")
    attributes.write_bytes(b"")
    start_manager(WITH_STACKS)
    assert [past["state"] for past in stacks.ready(name)["history"]] == ["succeeded", "failed"]
    assert not locks(stacks.env)


def test_anothers_lock_is_never_cleared_even_beside_our_own(stacks):
    program, gate = stacks.waiting_program()
    name = stacks.create(program, retryMaxBackoffDurationSeconds=1)
    with gate.reached():
        in_flight(stacks, name)
        (ours,) = locks(stacks.env)
        theirs = ours.with_name("theirs.json")
        theirs.write_text(json.dumps(json.loads(ours.read_text()) | {"pid": 1}))
        stacks.kill_pod(name)
    stacks.reason(name, "UpdateConflict", "(pid 1)")
    assert set(locks(stacks.env)) == {ours, theirs}
    theirs.unlink()
    stacks.ready(name)


def test_the_lock_of_a_force_deleted_pod_is_left_alone(stacks):
    program, gate = stacks.waiting_program()
    name = stacks.create(program, retryMaxBackoffDurationSeconds=1)
    with gate.reached():
        holder = in_flight(stacks, name)["currentUpdate"]["lockHolder"]
        # Even if an earlier run, which did die, had the same pid.
        earlier = {"status": {"deadLockHolder": holder}}
        stacks.cluster.call("PATCH", f"{stacks.path}/{name}/status", earlier)
        pod = stacks.pod(name)["metadata"]["name"]
        stacks.namespace.kubectl(
            "delete", "pod", pod, "--force", "--grace-period=0", "--wait=false"
        )
        stacks.reason(name, "UpdateConflict", holder)
    assert len(locks(stacks.env)) == 1


def test_a_timeout_and_an_eviction_interrupt_pulumi_gently(stacks):
    program, gate = stacks.waiting_program()
    name = stacks.create(program, timeout="1h")

    def interrupted(times):
        (log,) = stacks.cluster.sandbox.logs.glob(f"pod_*{name}*_pulumi.log")
        eventually(lambda: log.read_text().count("Interrupting Pulumi") == times)

    with gate.reached():
        stacks.namespace.kubectl(
            "delete", "pod", stacks.pod(name)["metadata"]["name"], "--wait=false"
        )
        interrupted(1)
    stacks.reason(name, "RetryingAfterFailure", "Pulumi stopped and saved its state")
    gate.close_again()
    with gate.reached():
        stacks.edit(name, timeout="1s")
        interrupted(2)
        stacks.edit(name, suspend=True)
    status = stacks.when(name, lambda obj: obj["status"]["lastUpdate"]["reason"] == "Timeout")
    assert "after the timeout of 1s" in status["lastUpdate"]["message"]
    assert not locks(stacks.env)


def test_a_destroy_needs_neither_source_nor_pod_unless_it_runs_the_program(stacks):
    secret, program = unique("secret"), stacks.program()
    stacks.secret(secret, word="hunter2")
    config = {"word": {"type": "Secret", "secret": {"name": secret, "key": "word"}}}
    name = stacks.create(
        program, workspaceReclaimPolicy="Delete", runProgram=True, secretsRef=config
    )
    stacks.ready(name)
    eventually(lambda: not stacks.pod(name))
    stacks.namespace.kubectl("delete", f"program/{program}", f"secret/{secret}")
    stacks.delete(name)
    stacks.reason(name, "SourceUnavailable", "this destroy runs the program")
    stacks.edit(name, runProgram=False)
    stacks.gone(name)
    assert stacks.content(program) is None


def test_a_failed_destroy_keeps_the_finalizer_until_the_user_lets_go(stacks):
    program = stacks.program()
    stacks.namespace.patch(program, program={"resources": {"file": {"options": {"protect": True}}}})
    name = stacks.create(program)
    stacks.ready(name)
    stacks.delete(name)
    stacks.reason(name, "RetryingAfterFailure", "protected")
    for state in stacks.folder.glob("state/.pulumi/stacks/*/*"):
        state.unlink()
    stacks.request(name)
    stacks.reason(name, "StackNotFound", "turn destroyOnFinalize off")
    assert not list(stacks.folder.glob("state/.pulumi/stacks/*/*"))
    stacks.edit(name, destroyOnFinalize=False)
    stacks.gone(name)
    assert stacks.content(program) == "one"


def test_a_terminating_namespace_says_what_to_do(own_stacks, start_manager):
    stacks = own_stacks
    start_manager(WITH_STACKS)
    name = stacks.create(stacks.program(), workspaceReclaimPolicy="Delete")
    stacks.ready(name)
    eventually(lambda: not stacks.pod(name))
    stacks.cluster.call("DELETE", stacks.namespace.core)
    stacks.reason(name, "NamespaceTerminating", "set destroyOnFinalize to false")


def test_failures_show_their_cause_and_a_new_revision_runs_at_once(stacks):
    program = stacks.namespace.create(
        program={"resources": {"file": file_resource("/dev/null", "")}}
    )
    name = stacks.create(program)
    stacks.reason(name, "RetryingAfterFailure", "file: File exists: /dev/null")
    far = {"status": {"lastUpdate": {"nextAttemptTime": "2100-01-01T00:00:00Z", "failures": 9}}}
    stacks.cluster.call("PATCH", f"{stacks.path}/{name}/status", far)
    stacks.reason(name, "UpdateFailed", "next attempt at 2100")
    mended = file_resource(stacks.folder / program, "mended")
    stacks.namespace.patch(program, program={"resources": {"file": mended}})
    assert stacks.ready(name, program)["lastUpdate"]["failures"] == 0


def test_a_pod_that_cannot_start_says_why(stacks):
    program, secret = stacks.namespace.create(program={}), unique("late")
    privileged = {"spec": {"securityProfile": "baseline"}}
    mounted = {"a": {"type": "Secret", "secret": {"name": "absent", "key": "b"}}}
    cases = [
        ({"workspaceTemplate": {"spec": {"image": "nowhere.invalid/a"}}}, "ErrImagePull"),
        ({"workspaceTemplate": privileged}, "violates PodSecurity"),
        ({"serviceAccountName": "absent"}, 'serviceaccount "absent" not found'),
        ({"envSecrets": [secret]}, f'secret "{secret}" not found'),
    ]
    names = [stacks.create(program, stack=f"s{n}", **spec) for n, (spec, _) in enumerate(cases)]
    unread = stacks.create(program, secretsRef=mounted)
    for name, (_, words) in zip(names, cases, strict=True):
        stacks.reason(name, "WorkspaceFailed", words)
    stacks.reason(unread, "RetryingAfterFailure", "cannot read 'secrets/absent/b'")
    stacks.secret(secret, A="b")
    stacks.ready(names[-1])
    for name in names[:-1]:
        stacks.delete(name)
        stacks.gone(name)


def test_a_pod_whose_url_went_stale_before_it_started_is_replaced(stacks):
    secret, program = unique("late"), stacks.program()
    name = stacks.create(program, envSecrets=[secret])
    stacks.reason(name, "WorkspaceFailed", "not found")
    stale = stacks.pod(name)["metadata"]["uid"]
    stacks.rewrite(program, "two")
    eventually(lambda: (pod := stacks.pod(name)) and pod["metadata"]["uid"] != stale)
    stacks.secret(secret, A="b")
    assert len(stacks.ready(name, program)["history"]) == 1
    assert stacks.content(program) == "two"


def test_a_stack_that_another_operator_deployed_is_destroyed(own_stacks, start_manager):
    stacks, manager = own_stacks, start_manager(WITH_STACKS)
    program = stacks.program()
    name = stacks.create(program, workspaceReclaimPolicy="Delete")
    stacks.ready(name)
    manager.stop()
    theirs = {"history": None, "identity": None, "lastUpdate": {"lastAttemptedCommit": "1"}}
    stacks.cluster.call("PATCH", f"{stacks.path}/{name}/status", {"status": theirs})
    stacks.edit(name, programRef=None, projectRepo="https://example.com/a", branch="main")
    stacks.delete(name)
    start_manager(WITH_STACKS)
    stacks.gone(name)
    assert stacks.content(program) is None
