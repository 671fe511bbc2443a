"""A guided run. Each line shown after `$` is really run by a shell, and each result is checked."""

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
from flumi.sandbox.processes import FLUMI
from flumi.sandbox.sandbox import Sandbox

_DEPLOY = "flumi agent deploy --flux-url $URL --flux-digest $DIGEST --stack dev"
_CONFIG = '--config directory="$PWD/site"'


def run_demo(tools: Path) -> None:
    started = time.monotonic()
    _heading("Start a sandbox: etcd, kube-apiserver and the manager, on loopback")
    _prompt("flumi sandbox")
    with Sandbox(tools) as sandbox:
        click.echo(f"The API server is at {sandbox.control_plane.server}")
        _Tour(sandbox).run()
        _heading("Clean up")
    _expect(not sandbox.folder.exists(), f"{sandbox.folder} is still there")
    click.echo(f"The sandbox and its files are gone. That took {time.monotonic() - started:.0f} s.")
    click.echo("Run `flumi sandbox` to try these commands yourself.")


class _Tour:
    def __init__(self, sandbox: Sandbox) -> None:
        self._home = sandbox.folder / "demo"
        shutil.copytree(bundled("examples"), self._home / "examples")
        # `flumi` must be this very flumi, whether or not that is on PATH.
        launcher = sandbox.folder / "bin" / "flumi"
        launcher.parent.mkdir()
        launcher.write_text(f'#!/bin/sh\nexec {shlex.join(FLUMI)} "$@"\n')
        launcher.chmod(0o755)
        self._env = sandbox.environment
        self._env["PATH"] = f"{launcher.parent}:{self._env['PATH']}"
        self._env["CURL_HOME"] = str(self._home)
        (self._home / ".curlrc").touch()  # Found before the user's own.

    def run(self) -> None:
        _heading("Apply a Program")
        self._type("kubectl apply -f examples/hello.yaml")
        self._type("kubectl wait --for=condition=Ready program/hello")

        _heading("The controller has published it as a Flux artifact")
        first = self._show_artifact()

        _heading("Download the artifact and check its digest")
        self._type("curl -fsS -o hello.tar.gz $URL")
        checksum = self._type("sha256sum hello.tar.gz").split()[0]
        _expect(f"sha256:{checksum}" == self._env["DIGEST"], "the download has another digest")
        click.echo("That is the digest in the status.")
        self._type("tar -xzOf hello.tar.gz Pulumi.yaml")

        _heading("Deploy it: real files appear")
        self._deploy_and_read("Hello, world!\n")

        _heading("Edit the Program: there is a new revision")
        patch = shlex.quote(json.dumps({"program": {"variables": {"greeting": "Good morning"}}}))
        self._type(f"kubectl patch program hello --type=merge -p {patch}")
        self._type("kubectl wait --for=jsonpath={.status.observedGeneration}=2 program/hello")
        _expect(self._show_artifact() != first, "the revision did not change")

        _heading("Deploy again: the file follows")
        self._deploy_and_read("Good morning, world!\n")

        _heading("Destroy the stack, and delete the Program")
        self._type(f"{_DEPLOY} {_CONFIG} --destroy")
        _expect(self._type("ls -A site") == "", "destroy left files behind")
        click.echo("The folder is empty.")
        self._type("kubectl delete program hello")

    def _show_artifact(self) -> str:
        """Returns the revision."""
        command = "kubectl get program hello -o jsonpath-as-json={.status.artifact}"
        (artifact,) = json.loads(self._type(command))
        for variable in ("URL", "DIGEST"):
            self._env[variable] = artifact[variable.lower()]
            _prompt(f"{variable}={self._env[variable]}")
        return str(artifact["revision"])

    def _deploy_and_read(self, expected: str) -> None:
        self._type(f"{_DEPLOY} {_CONFIG}")
        _expect(self._type("cat site/greeting.txt") == expected, "the file has other content")

    def _type(self, line: str) -> str:
        _prompt(line)
        with subprocess.Popen(
            ["/bin/sh", "-c", f"exec {line}"],
            cwd=self._home,
            env=self._env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=sys.stdout,  # Progress is part of the story here.
            text=True,
            start_new_session=True,
            preexec_fn=signal_on_parent_death(signal.SIGTERM),
        ) as command:
            try:
                output = command.communicate()[0]
            finally:
                command.terminate()  # If we were interrupted; leaving the block waits for it.
        click.echo(output, nl=False)
        _expect(command.returncode == 0, f"`{line}` exited with status {command.returncode}")
        return output


def _heading(text: str) -> None:
    click.secho(f"\n# {text}", bold=True)


def _prompt(line: str) -> None:
    click.secho(f"$ {line}", fg="cyan")


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise FlumiError(f"the demo failed: {otherwise}")
