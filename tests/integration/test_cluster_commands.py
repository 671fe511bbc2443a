"""`flumi get`, `reconcile`, `suspend`, `resume`, `logs` and `check`, on a real cluster."""

import json
import os
import pty
import signal
import subprocess

import pytest
import yaml

from tests.support.cluster import unique
from tests.support.commands import FLUMI, failure, flumi, run
from tests.support.waiting import eventually


@pytest.fixture
def here(stacks):
    """The arguments and options that point a command at the Stacks' namespace."""
    return ("-n", stacks.namespace.name), {"env": stacks.env}


def on_a_terminal(*arguments, env):
    ours, theirs = pty.openpty()
    subprocess.run([FLUMI, *arguments], stdout=theirs, env=env | {"TERM": "xterm"}, check=True)
    with open(ours, "rb", buffering=0) as screen, open(theirs):
        return screen.read(65536).decode()


def test_get_lists_as_kubectl_would(served, manager):
    env, label = served.cluster.sandbox.environment, unique("label")
    good, bad = served.publish()[0], served.create(program={"resuorces\x1b[2J": {}})
    served.settled(bad)
    served.kubectl("label", "program", good, bad, f"set={label}")
    chosen = ("-n", served.name, "get", "programs", "-l", f"set={label}")
    header, *rows = flumi(*chosen, env=env).stdout.splitlines()
    assert header.split() == ["NAME", "STATE", "REVISION", "AGE", "MESSAGE"]
    assert {row.split()[0]: row.split()[1] for row in rows} == {good: "Ready", bad: "Stalled"}
    assert "\x1b[32mReady" in on_a_terminal(*chosen, env=env)
    assert "\x1b" not in on_a_terminal(*chosen, env=env | {"NO_COLOR": "1"})

    theirs = json.loads(served.kubectl("get", "program", good, "-o=json").stdout)
    one = ("get", f"program/{good}", "--namespace", served.name, "--context=flumi-sandbox")
    assert yaml.safe_load(flumi(*one, "-o", "yaml", env=env).stdout) == theirs
    assert theirs in json.loads(flumi(*chosen, "-ojson", env=env).stdout)["items"]
    assert "not found" in failure("get", "stack", "absent", env=env)
    assert "is stalled: InvalidProgram" in failure(
        "reconcile", "program", bad, *chosen[:2], env=env
    )

    script = f"""source <({FLUMI} completion bash) 2>/dev/null
        COMP_WORDS=(flumi -n {served.name} get programs {good[:-2]}) COMP_CWORD=5
        _flumi_completion {FLUMI}; echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script, env=env).stdout.split() == [good]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["get", "pods"], "is not programs or stacks"),
        (["suspend"], "give a name, a selector with -l, or --all"),
        (["suspend", "program/a"], "for Stacks only"),
        (["reconcile", "a", "-A"], "names cannot be combined"),
        (["check", "--stack-spec=envRefs: [a]"], "envRefs is missing or malformed"),
        (["get", "-l", "a b"], "is not a selector"),
        (["-n", "a", "demo"], "does not take --namespace"),
    ],
)
def test_a_mistaken_command_is_refused_before_any_request(arguments, words):
    assert words in failure(*arguments)


def test_suspend_resume_reconcile_and_logs(stacks, here, cleanup, tmp_path):
    (where, options), program = here, stacks.program(outputs={"said": "a \x1b[2J b"})
    name = stacks.create(program, suspend=True)
    stacks.reason(name, "Suspended")
    assert "is suspended: use flumi resume" in failure("reconcile", name, *where, **options)
    assert "has no workspace pod" in failure("logs", name, *where, **options)
    followed = tmp_path / "followed"
    output = cleanup.enter_context(followed.open("w"))
    follower = subprocess.Popen([FLUMI, "logs", "-f", name, *where], stdout=output, **options)
    cleanup.callback(lambda: (follower.kill(), follower.wait()))

    done = flumi("resume", "stack", name, *where, **options)
    assert done.stdout.endswith("(2 create)\n")
    assert stacks.content(program) == "one"
    assert "suspend" not in stacks.get(name)["spec"]
    shown = flumi("logs", f"stack/{name}", *where, **options).stdout
    assert "+ 2 created" in shown
    assert "\x1b" not in shown
    assert flumi("reconcile", name, *where, **options).stdout.endswith("(2 same)\n")
    eventually(lambda: "2 unchanged" in followed.read_text())
    assert followed.read_text().count("+ 2 created") == 1

    assert "suspended" in flumi("suspend", name, *where, **options).stdout
    stacks.namespace.patch(program, program={"outputs": {"said": "${absent}"}})
    stacks.reason(name, "Suspended")
    assert '"absent" could not be found' in failure("resume", name, *where, **options)
    stacks.edit(name, destroyOnFinalize=False)
    stacks.delete(name)
    assert follower.wait(30) == 0


def test_reconcile_gives_up_when_no_manager_answers(namespace):
    name, env = namespace.create(program={}), namespace.cluster.sandbox.environment
    command = ("reconcile", "program", name, "-n", namespace.name)
    assert "has no outcome after 1 s" in failure(*command, "--timeout=1s", env=env)


@pytest.fixture
def check(stacks, here):
    """`flumi check`, which must leave nothing behind however it ends."""
    yield ("check", *here[0])
    for kind in ("programs", "stacks"):
        path = stacks.path.replace("stacks", kind) + "?labelSelector=pulumi.com/check"
        assert stacks.cluster.call("GET", path)["items"] == []
    assert not list(stacks.folder.glob("state/.pulumi/stacks/*/*.json"))


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ({"resuorces": {}}, 'is stalled: InvalidProgram: unknown key "resuorces"'),
        ({"outputs": {"a": "${absent}"}}, '"absent" could not be found'),
    ],
)
def test_the_check_fails_for_a_broken_program(stacks, check, program, words, tmp_path):
    left = stacks.namespace.manifest(unique("killed"), program={})
    left["metadata"]["labels"] = {"pulumi.com/check": "true"}
    left["metadata"]["annotations"] = {"pulumi.com/check-expires": "2020-01-01T00:00:00Z"}
    stacks.cluster.call("POST", stacks.namespace.programs, left)
    (tmp_path / "broken.json").write_text(
        json.dumps(stacks.namespace.manifest("a", program=program))
    )
    assert words in failure(*check, "--program", tmp_path / "broken.json", env=stacks.env)


def test_the_check_cleans_up_when_it_is_interrupted(stacks, check):
    command = [FLUMI, *check, "--stack-spec=prerequisites: [{name: absent}]"]
    with subprocess.Popen(command, env=stacks.env, stderr=subprocess.PIPE, text=True) as process:
        assert any("absent" in line for line in process.stderr)
        os.kill(process.pid, signal.SIGTERM)
        assert "error: interrupted while waiting for the Stack" in process.stderr.read()
    assert process.returncode == 1


def test_the_check_does_not_take_the_managers_word(stacks, check, tmp_path):
    """The pod's backend is another than the one that is asked."""
    (tmp_path / "other").mkdir()
    variable = {"name": "PULUMI_BACKEND_URL", "value": f"file://{tmp_path}/other"}
    spec = json.dumps({"workspaceTemplate": {"spec": {"env": [variable]}}})
    assert "is Ready, but file://" in failure(*check, "--stack-spec", spec, env=stacks.env)
    assert not list(tmp_path.glob("other/.pulumi/stacks/*/*.json"))
