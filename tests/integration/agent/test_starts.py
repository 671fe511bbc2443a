"""How often the agent starts Pulumi for the manager's calls. Each start is slow."""

import shutil

import pytest

from agent.engine import exported_state
from agent.ownership import Owner
from agent.proto import workspace_pb2 as api
from tests.support.agent import KEY_SERVICE, ServedAgent, finished, outputs_of, write_program
from tests.support.commands import flumi
from tests.support.projects import project
from tests.support.tarballs import digest_of, tarball

OWNER = Owner("team/app", "uid-1", "here")


class RecordedPod:
    """An agent that starts as in a pod without `fetch`. A state that it reads stays fresh."""

    def __init__(self, folder, env, cleanup):
        self._starts = folder / "starts"
        recorder = f'#!/bin/sh\necho "$@" >> {self._starts}\nexec {shutil.which("pulumi")} "$@"\n'
        write_program(folder / "bin/pulumi", recorder)
        # On a busy machine, more than a second may pass between two calls.
        patient = f"import {exported_state.__name__} as m; m.FRESH_SECONDS = 60"
        (folder / "bin/sitecustomize.py").write_text(patient)
        root = folder / "source"
        files = (f"--tls-identity={folder}/key", f"--report={folder}/report")
        flumi("agent", "bootstrap", *files, f"--target-dir={root}", f"--link={folder}/workspace")
        env = env | {"PATH": f"{folder}/bin:{env['PATH']}", "PYTHONPATH": f"{folder}/bin"}
        self.agent = ServedAgent(root, env, cleanup, "--skip-install", f"--transient-dir={folder}")

    def run(self, output, *, create=False, state=api.Run.SUCCEEDED, **request):
        """Make the manager's calls for one run. Return the run, and Pulumi's commands in order."""
        self._starts.write_text("")
        content = tarball(project(outputs={"a": output}))
        stack = {"stack_name": "dev", "create": create, "secrets_provider": KEY_SERVICE}
        artifact = {"content": content, "digest": digest_of(content)}
        self.agent.Load(api.LoadRequest(artifact=artifact, stack=stack))
        self.agent.InspectStack(api.InspectStackRequest(uid="uid-1"))
        run = finished(self.agent, **request or {"up": {"message": OWNER.mark}})
        assert run.state == state, run.failure
        return run, sorted(map(command_in, self._starts.read_text().splitlines()))


def command_in(line):
    name = next(word for word in line.split()[1:] if word != "stack")
    return "decrypt" if "--show-secrets" in line else name


@pytest.fixture
def pod(tmp_path, pulumi_env, cleanup):
    return RecordedPod(tmp_path, pulumi_env, cleanup)


def test_a_run_reads_the_state_once(pod, tmp_path):
    assert pod.run("new", create=True)[1] == ["select", "up"]
    assert (tmp_path / "workspace/Pulumi.yaml").exists()
    assert pod.run("edited")[1] == ["export", "history", "up"]

    planning = {"plan_salt": "salt", "approval": "Destructive"}
    plan, starts = pod.run("planned", preview={}, **planning)
    assert starts == ["export", "history", "preview"]
    update, starts = pod.run("planned", up={}, plan_id=plan.result.plan_id, **planning)
    assert (outputs_of(update.result), starts) == ({"a": "planned"}, ["export", "history", "up"])


def test_one_read_before_and_one_after_serve_all_that_needs_the_secrets(pod):
    pod.run({"fn::secret": "the first secret"}, create=True)
    update, starts = pod.run({"in": [{"fn::secret": "the second secret"}]})
    assert starts == ["decrypt", "decrypt", "history", "up"]
    assert outputs_of(update.result) == {"a": {"in": ["the second secret"]}}
    assert update.result.outputs["a"].secret


def test_a_diagnostic_needs_no_further_read_while_nothing_has_changed(pod):
    pod.run("plain", create=True)
    run, starts = pod.run("${missing}", state=api.Run.FAILED, preview={})
    assert "could not be found" in run.failure.message
    assert starts == ["export", "history", "preview"]
