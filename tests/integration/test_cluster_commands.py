"""`flumi get`, `reconcile`, `suspend`, `resume`, `logs` and `check`, on a real cluster."""

import json
import os
import pty
import signal
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import yaml

from tests.support.cluster import unique
from tests.support.commands import FLUMI, failure, run
from tests.support.in_process import error_of, invoke
from tests.support.stacks import Stacks
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def programs(served, manager):
    """A ready Program, a stalled one, and the `flumi get` arguments that select both."""
    ready, stalled = served.publish()[0], served.create(program={"resuorces\x1b[2J": {}})
    served.settled(stalled)
    label = unique("label")
    for name in (ready, stalled):
        served.patch(name, metadata={"labels": {"set": label}})
    return SimpleNamespace(
        ready=ready,
        stalled=stalled,
        get_both=("-n", served.name, "get", "programs", "-l", f"set={label}"),
    )


@pytest.fixture
def env(cluster):
    return cluster.sandbox.environment


def on_a_terminal(*arguments, env):
    ours, theirs = pty.openpty()
    subprocess.run([FLUMI, *arguments], stdout=theirs, env=env | {"TERM": "xterm"}, check=True)
    with open(ours, "rb", buffering=0) as screen, open(theirs):
        return screen.read(65536).decode()


def test_get_lists_each_program_with_its_state(programs, env):
    header, *rows = invoke(*programs.get_both, env=env).stdout.splitlines()
    assert header.split() == ["NAME", "STATE", "REVISION", "AGE", "MESSAGE"]
    states = {row.split()[0]: row.split()[1] for row in rows}
    assert states == {programs.ready: "Ready", programs.stalled: "Stalled"}


def test_get_uses_colour_on_a_terminal_unless_told_not_to(programs, env):
    assert "\x1b[32mReady" in on_a_terminal(*programs.get_both, env=env)
    assert "\x1b" not in on_a_terminal(*programs.get_both, env=env | {"NO_COLOR": "1"})


def test_get_prints_objects_as_kubectl_does(served, programs, env):
    name = f"program/{programs.ready}"
    expected = json.loads(served.kubectl("get", name, "-o=json").stdout)
    get_one = ("get", name, "--namespace", served.name, "--context=flumi-sandbox")
    assert yaml.safe_load(invoke(*get_one, "-o", "yaml", env=env).stdout) == expected
    assert expected in json.loads(invoke(*programs.get_both, "-ojson", env=env).stdout)["items"]


def test_get_reports_a_missing_object(env):
    assert "not found" in failure("get", "stack", "absent", env=env)


def test_bash_completes_names_from_the_cluster(served, programs, env):
    script = f"""source <({FLUMI} completion bash) 2>/dev/null
        COMP_WORDS=(flumi -n {served.name} get programs {programs.ready[:-2]}) COMP_CWORD=5
        _flumi_completion {FLUMI}; echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script, env=env).stdout.split() == [programs.ready]


def test_reconcile_reports_a_stalled_program(served, programs, env):
    error = error_of("reconcile", "program", programs.stalled, "-n", served.name, env=env)
    assert "is stalled: InvalidProgram" in error


def test_reconcile_gives_up_when_no_manager_answers(namespace, env):
    command = ("reconcile", "program", namespace.create(program={}), "-n", namespace.name)
    assert "has no outcome after 0.3 s" in error_of(*command, "--timeout=300ms", env=env)


@pytest.mark.parametrize(
    ("command", "words"),
    [("reconcile", "is suspended: use flumi resume"), ("logs", "has no workspace pod")],
)
def test_a_command_that_needs_a_run_explains_a_suspended_stack(stacks, command, words):
    name = stacks.create(stacks.program(), suspend=True)
    stacks.reason(name, "Suspended")
    assert words in error_of(command, name, "-n", stacks.namespace.name, env=stacks.env)


@pytest.fixture(scope="module")
def one_stack(stack_namespace, tmp_path_factory):
    """What the commands printed during the life of one Stack. Its three runs share one pod."""
    folder = tmp_path_factory.mktemp("one-stack")
    stacks, seen = Stacks(stack_namespace, folder), SimpleNamespace()
    where, followed = ("-n", stack_namespace.name), folder / "followed"

    def output_of(*arguments):
        return invoke(*arguments, *where, env=stacks.env).stdout

    program = stacks.program(outputs={"said": "a \x1b[2J b"})
    name = stacks.create(program, suspend=True, destroyOnFinalize=False)
    with ExitStack() as cleanup:
        cleanup.callback(stacks.cluster.send, "DELETE", f"{stacks.path}/{name}")
        stacks.reason(name, "Suspended")
        output = cleanup.enter_context(followed.open("w"))
        command = [FLUMI, "logs", "-f", name, *where]
        follower = cleanup.enter_context(subprocess.Popen(command, stdout=output, env=stacks.env))
        cleanup.callback(follower.kill)

        seen.resume = output_of("resume", "stack", name)
        seen.content, seen.resumed_spec = stacks.content(program), stacks.get(name)["spec"]
        seen.logs = output_of("logs", f"stack/{name}")
        seen.reconcile = output_of("reconcile", name)
        eventually(lambda: "2 unchanged" in followed.read_text())
        seen.followed = followed.read_text()

        seen.suspend = output_of("suspend", name)
        stack_namespace.patch(program, program={"outputs": {"said": "${absent}"}})
        seen.suspended_message = stacks.reason(name, "Suspended")
        seen.suspended_states = stacks.states_shown(name)
        seen.failed_resume = error_of("resume", name, *where, env=stacks.env)
        stacks.delete(name)
        seen.follower_status = follower.wait(30)
    return seen


def test_resume_waits_for_the_run_and_reports_its_changes(one_stack):
    assert one_stack.resume.endswith("(2 create)\n")
    assert one_stack.content == "one"


def test_resume_removes_the_suspend_field(one_stack):
    assert "suspend" not in one_stack.resumed_spec


def test_resume_reports_a_failed_run(one_stack):
    assert '"absent" could not be found' in one_stack.failed_resume


def test_reconcile_runs_an_unchanged_stack_again(one_stack):
    assert one_stack.reconcile.endswith("(2 same)\n")


def test_suspend_suspends_the_stack(one_stack):
    assert "suspended" in one_stack.suspend
    assert one_stack.suspended_message


def test_kubectl_and_flumi_show_the_same_word_for_a_suspended_stack(one_stack):
    assert one_stack.suspended_states == ["Suspended", "Suspended"]


def test_logs_shows_pulumis_output_without_terminal_escapes(one_stack):
    assert "+ 2 created" in one_stack.logs
    assert "\x1b" not in one_stack.logs


def test_following_logs_shows_each_run_once_and_ends_with_the_stack(one_stack):
    assert one_stack.followed.count("+ 2 created") == 1
    assert one_stack.follower_status == 0


@pytest.fixture
def check(stacks):
    """The arguments of `flumi check`, which must leave nothing behind however it ends."""
    yield ("check", "-n", stacks.namespace.name)
    for kind in ("programs", "stacks"):
        path = stacks.path.replace("stacks", kind) + "?labelSelector=pulumi.com/check"
        assert stacks.cluster.call("GET", path)["items"] == []
    assert not list(stacks.folder.glob("state/.pulumi/stacks/*/*.json"))


@pytest.mark.long
@pytest.mark.parametrize(
    ("program", "words"),
    [
        ({"resuorces": {}}, 'is stalled: InvalidProgram: unknown key "resuorces"'),
        ({"outputs": {"a": "${absent}"}}, '"absent" could not be found'),
    ],
)
def test_the_check_fails_for_a_broken_program(stacks, check, program, words, tmp_path):
    manifest = tmp_path / "broken.json"
    manifest.write_text(json.dumps(stacks.namespace.manifest("a", program=program)))
    assert words in error_of(*check, "--program", manifest, env=stacks.env)


def test_the_check_deletes_what_a_killed_check_left(stacks, check):
    left = stacks.namespace.manifest(name := unique("killed"), program={})
    left["metadata"]["labels"] = {"pulumi.com/check": "true"}
    left["metadata"]["annotations"] = {"pulumi.com/check-expires": "2020-01-01T00:00:00Z"}
    stacks.cluster.call("POST", stacks.namespace.programs, left)
    assert name in invoke(*check, "--program-only", env=stacks.env).stderr


def test_the_check_cleans_up_when_it_is_interrupted(stacks, check):
    command = [FLUMI, *check, "--stack-spec=prerequisites: [{name: absent}]"]
    with subprocess.Popen(command, env=stacks.env, stderr=subprocess.PIPE, text=True) as process:
        assert any("absent" in line for line in process.stderr)
        os.kill(process.pid, signal.SIGTERM)
        assert "error: interrupted while waiting for the Stack" in process.stderr.read()
    assert process.returncode == 1


@pytest.mark.long
def test_the_check_fails_when_the_pod_deployed_to_another_backend(stacks, check, tmp_path):
    (tmp_path / "other").mkdir()
    variable = {"name": "PULUMI_BACKEND_URL", "value": f"file://{tmp_path}/other"}
    spec = json.dumps({"workspaceTemplate": {"spec": {"env": [variable]}}})
    assert "is Ready, but file://" in error_of(*check, "--stack-spec", spec, env=stacks.env)
    assert not list(tmp_path.glob("other/.pulumi/stacks/*/*.json"))
