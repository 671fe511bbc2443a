"""`flumi demo`. A shell runs each command that is shown after `$`, and each result is checked."""

import json
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import click

from agent.children import signal_on_parent_death
from flumi.errors import FlumiError
from flumi.resources import bundled
from flumi.sandbox.sandbox import Sandbox

_DEPLOY = "flumi agent deploy --flux-url $URL --flux-digest $DIGEST --stack dev"
_CONFIG = '--config directory="$PWD/site"'


def run_demo(tools: Path) -> None:
    started = time.monotonic()
    _heading("Start a sandbox: etcd, kube-apiserver, a node and the manager, on loopback")
    _prompt("flumi sandbox")
    with Sandbox(tools) as sandbox:
        click.echo(f"The API server is at {sandbox.control_plane.server}")
        _Demo(sandbox).run()
        _heading("Clean up")
    _expect(not sandbox.folder.exists(), f"{sandbox.folder} is still there")
    click.echo(f"The sandbox and its files are gone. That took {time.monotonic() - started:.0f} s.")
    click.echo("Run `flumi sandbox` to try these commands yourself.")


class _Demo:
    def __init__(self, sandbox: Sandbox) -> None:
        self._home = sandbox.folder / "demo"
        shutil.copytree(bundled("examples"), self._home / "examples")
        stack = self._home / "examples" / "hello-stack.yaml"
        stack.write_text(stack.read_text().replace("/tmp/flumi-hello", str(self._home / "site")))
        self._env = sandbox.environment
        self._env["CURL_HOME"] = str(self._home)
        (self._home / ".curlrc").touch()  # curl reads this empty file instead of the user's.

    def run(self) -> None:
        _heading("Apply a Program")
        self._run_shell("kubectl apply -f examples/hello.yaml")
        self._run_shell("kubectl wait --for=condition=Ready program/hello")

        _heading("The controller has published it as a Flux artifact")
        first = self._show_artifact()

        _heading("Download the artifact and check its digest")
        self._run_shell("curl -fsS -o hello.tar.gz $URL")
        checksum = self._run_shell("sha256sum hello.tar.gz").split()[0]
        _expect(f"sha256:{checksum}" == self._env["DIGEST"], "the download has another digest")
        click.echo("That is the digest in the status.")
        self._run_shell("tar -xzOf hello.tar.gz Pulumi.yaml")

        _heading("Apply a Stack: a workspace pod deploys the artifact, and real files appear")
        self._run_shell("kubectl apply -f examples/hello-stack.yaml")
        self._wait_and_read(first, "Hello, world!\n")
        self._run_shell("kubectl get stacks,pods")
        self._run_shell("kubectl get stack hello -o jsonpath-as-json={.status.outputs}")

        _heading("Ask for approval, and edit the Program: there is a new revision, and a plan")
        self._patch("stack", {"spec": {"approval": "Always"}})
        self._patch("program", {"program": {"variables": {"greeting": "Good morning"}}})
        self._run_shell("kubectl wait --for=jsonpath={.status.observedGeneration}=2 program/hello")
        second = self._show_artifact()
        _expect(second != first, "the revision did not change")
        approval = self._read_plan('=> "Good morning, world!')
        _expect(self._run_shell("cat site/greeting.txt") == "Hello, world!\n", "it did not wait")

        _heading("Approve that plan: the file follows")
        self._run_shell(approval)
        self._wait_and_read(second, "Good morning, world!\n")

        _heading("The agent also runs by hand. A preview finds nothing left to do")
        self._run_shell(f"{_DEPLOY} {_CONFIG} --preview")

        _heading("Delete the Stack: its destroy waits too")
        self._run_shell("kubectl delete stack hello --wait=false")
        approval = self._read_plan("3 to delete")
        _expect("greeting.txt" in self._run_shell("ls site"), "the destroy did not wait")

        _heading("Approve that plan: the resources are destroyed")
        self._run_shell(approval)
        _expect(self._run_shell("ls -A site") == "", "destroy left files behind")
        click.echo("The folder is empty.")

    def _patch(self, kind: str, changes: dict[str, object]) -> None:
        patch = shlex.quote(json.dumps(changes))
        self._run_shell(f"kubectl patch {kind} hello --type=merge -p {patch}")

    def _read_plan(self, expected: str) -> str:
        """Show the plan that waits, and return the command that approves it."""
        self._run_shell("flumi wait hello --timeout=2m", status=2)
        plan = self._run_shell("flumi plan hello")
        _expect(expected in plan, "the plan shows another change")
        return plan.rpartition("To approve it: ")[2].strip()

    def _show_artifact(self) -> str:
        """Show the Program's artifact, set $URL and $DIGEST, and return the revision."""
        command = "kubectl get program hello -o jsonpath-as-json={.status.artifact}"
        (artifact,) = json.loads(self._run_shell(command))
        for variable in ("URL", "DIGEST"):
            self._env[variable] = artifact[variable.lower()]
            _prompt(f"{variable}={self._env[variable]}")
        return str(artifact["revision"])

    def _wait_and_read(self, revision: str, expected: str) -> None:
        deployed = f"jsonpath={{.status.lastUpdate.lastSuccessfulCommit}}={revision}"
        for awaited in (deployed, "condition=Ready"):
            self._run_shell(f"kubectl wait --for={awaited} stack/hello --timeout=2m")
        _expect(self._run_shell("cat site/greeting.txt") == expected, "the file has other content")

    def _run_shell(self, line: str, status: int = 0) -> str:
        _prompt(line)
        with subprocess.Popen(
            ["/bin/sh", "-c", f"exec {line}"],
            cwd=self._home,
            env=self._env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=sys.stdout,  # The demo shows progress lines too.
            text=True,
            start_new_session=True,
            preexec_fn=signal_on_parent_death(signal.SIGTERM),
        ) as command:
            try:
                output = command.communicate()[0]
            finally:
                # This matters after an interrupt. Leaving the `with` block waits for the exit.
                command.terminate()
        click.echo(output, nl=False)
        _expect(command.returncode == status, f"`{line}` exited with status {command.returncode}")
        return output


def _heading(text: str) -> None:
    click.secho(f"\n# {text}", bold=True)


def _prompt(line: str) -> None:
    click.secho(f"$ {line}", fg="cyan")


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise FlumiError(f"the demo failed: {otherwise}")
