"""The `flumi agent` commands, except for `serve`, which has its own module."""

import json
import os
import signal
import threading
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any

import click

from agent.errors import AgentError
from agent.fetch.placeholder import PLACEHOLDER_VARIABLE
from flumi.cli.options import DURATION, Command, Parsed, agent_wide, agent_wide_options, say, warn
from flumi.cli.serve import serve
from flumi.errors import FlumiError
from kube.errors import KubeError

if TYPE_CHECKING:
    from agent.engine.operations import Kind, Result


@click.group(commands=[serve])
@agent_wide_options
def agent() -> None:
    """Fetch Flux artifacts and deploy them with Pulumi."""


def _artifact_options(command: Command) -> Command:
    for option in (
        click.option(
            "--timeout",
            type=DURATION,
            default="60s",
            help="How long the download may take, including retries.",
        ),
        click.option(
            "--flux-digest",
            metavar="DIGEST",
            help="The artifact's digest, from the source's status.artifact.digest.",
        ),
        click.option(
            "--flux-url",
            metavar="URL",
            help="The artifact's URL, from the source's status.artifact.url.",
        ),
    ):
        command = option(command)
    return command


@agent.command()
@_artifact_options
@click.option(
    "-t",
    "--target-dir",
    type=click.Path(path_type=Path),
    required=True,
    help="The folder to unpack into. It must be new, empty, or filled earlier by this command.",
)
@click.option(
    "--project-name", help="Write an empty project with this name, instead of fetching an artifact."
)
@click.option("--project-runtime", help="The runtime of the empty project, such as yaml.")
@click.option(
    "--placeholder-dir",
    envvar=PLACEHOLDER_VARIABLE,
    show_envvar=True,
    help="Try the download only once. If it fails, write an empty project to this folder within"
    " the target, so that `agent serve` can start and load the artifact itself.",
)
@click.option("--git-url", hidden=True)
@click.option("--git-revision", hidden=True)
@agent_wide_options
def init(target_dir: Path, timeout: float, **given: str) -> None:
    """Download an artifact, verify it and unpack it."""
    if given["git_url"] or given["git_revision"]:
        raise click.UsageError("--git-url is not supported: fetch a Flux GitRepository's artifact")
    name, runtime = given["project_name"], given["project_runtime"]
    if given["flux_url"] and not (name or runtime):
        from agent.fetch.artifact import Fetch

        fetch = Fetch(given["flux_url"], given["flux_digest"] or "", warn, timeout)
        if given["placeholder_dir"]:
            fetch.into_or_placeholder(target_dir, given["placeholder_dir"])
        else:
            fetch.into(target_dir)
    elif name and runtime and not (given["flux_url"] or given["flux_digest"]):
        from agent.fetch.target import replacing
        from agent.project.project_file import write_empty_project

        with replacing(target_dir, source=f"{name} {runtime}") as staged:
            write_empty_project(staged, name, runtime)
    else:
        raise click.UsageError(
            "give either --flux-url and --flux-digest, or --project-name and --project-runtime"
        )


@agent.command()
@click.option(
    "--tls-identity",
    type=click.Path(path_type=Path),
    required=True,
    help="The file to write the pod's new TLS certificate and private key to.",
)
@click.option(
    "--report",
    type=click.Path(path_type=Path),
    required=True,
    help="The file to write the certificate to, for the manager to read.",
)
@click.option(
    "--copy-to",
    type=click.Path(path_type=Path),
    help="A folder to copy the agent and its Python to, for an image that has no flumi.",
)
def bootstrap(tls_identity: Path, report: Path, copy_to: Path | None) -> None:
    """Prepare a workspace pod: create its TLS key, and copy the agent into it.

    If FLUMI_FROZEN_VALUES lists mounted values, it also records their digests, so that the agent
    can tell later whether they have changed.
    """
    from agent import mounted_values
    from flumi.bootstrap.runtime_copy import copy_runtime
    from kube.certificates import self_signed

    if frozen := os.environ.get(mounted_values.FROZEN_VARIABLE, "").split():
        mounted_values.record_snapshot(frozen)
    identity = self_signed("flumi-workspace")
    tls_identity.touch(0o640)
    tls_identity.write_bytes(b"".join(identity))
    if copy_to:
        copy_runtime(copy_to)
    report.write_bytes(identity.certificate)


@agent.command()
def version() -> None:
    """Print flumi's version."""
    import importlib.metadata

    click.echo(importlib.metadata.version("flumi"))


def _key_and_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise ValueError("it must look like KEY=VALUE")
    return key, value


@agent.command()
@_artifact_options
@click.option(
    "--program",
    metavar="NAMESPACE/NAME",
    help="Deploy this Program's artifact, instead of giving --flux-url and --flux-digest.",
)
@agent_wide_options
@click.option(
    "-s",
    "--stack",
    required=True,
    help="The Pulumi stack to deploy. It is created if it is missing, except with --destroy.",
)
@click.option(
    "--dir", "subfolder", default="", help="The folder within the artifact that holds Pulumi.yaml."
)
@click.option(
    "-c",
    "--config",
    type=Parsed("key=value", _key_and_value),
    multiple=True,
    help="Set a configuration key to a text value. May be repeated.",
)
@click.option("--preview", is_flag=True, help="Only show what would change.")
@click.option("--destroy", is_flag=True, help="Delete the stack's resources.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print the result and the outputs as one JSON object."
)
def deploy(preview: bool, destroy: bool, as_json: bool, **options: Any) -> None:
    """Fetch an artifact and deploy it.

    It uses the pulumi on PATH, and the backend that Pulumi's usual variables name.
    """
    if preview and destroy:
        raise click.UsageError("--preview and --destroy cannot be used together")
    if bool(options["program"]) == bool(options["flux_url"] or options["flux_digest"]):
        raise click.UsageError("give either --flux-url and --flux-digest, or --program")
    try:
        result = _deploy("preview" if preview else "destroy" if destroy else "up", **options)
    except (AgentError, FlumiError, KubeError, OSError) as error:
        if as_json:
            click.echo(json.dumps({"result": "failed", "outputs": {}, "error": str(error)}))
        raise
    from agent.redaction import MASK

    outputs = {name: MASK if o.secret else o.value for name, o in result.outputs.items()}
    if as_json:
        click.echo(
            json.dumps({"result": "succeeded", "outputs": outputs, "changes": result.changes})
        )
    else:
        for name, value in outputs.items():
            click.echo(f"{name}: {json.dumps(value, ensure_ascii=False)}")


def _deploy(
    kind: "Kind",
    *,
    flux_url: str | None,
    flux_digest: str | None,
    timeout: float,
    program: str | None,
    stack: str,
    subfolder: str,
    config: tuple[tuple[str, str], ...],
) -> "Result":
    from agent.engine.deploy import deploy, fetched
    from agent.engine.session import Session
    from agent.fetch.artifact import Fetch
    from agent.project.config import ConfigItem

    if program:
        import asyncio

        from flumi.cluster.lookup import current_artifact

        artifact = asyncio.run(
            current_artifact(program, agent_wide("kubeconfig"), agent_wide("context"))
        )
        flux_url, flux_digest = artifact["url"], artifact.get("digest")
        say(f"Program {program} is at revision {artifact['revision']}")
    with fetched(Fetch(flux_url or "", flux_digest or "", warn, timeout), subfolder) as workspace:
        session = Session(workspace, _stop_on_signal(), say)
        return deploy(session, stack, kind, [ConfigItem(*pair) for pair in config])


def _stop_on_signal() -> threading.Event:
    """Return an event that the first signal sets, so that Pulumi stops and saves its state.

    A second signal ends this process at once.
    """
    stop = threading.Event()

    def on_signal(signum: int, _: FrameType | None) -> None:
        if stop.is_set():
            raise SystemExit(128 + signum)
        stop.set()

    for signum in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # A signal that is already ignored, as SIGHUP is under nohup, stays ignored.
        if signal.getsignal(signum) is not signal.SIG_IGN:
            signal.signal(signum, on_signal)
    return stop
