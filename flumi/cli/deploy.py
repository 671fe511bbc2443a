"""`flumi agent deploy`, which fetches an artifact and runs Pulumi on it once."""

import json
import signal
import threading
from types import FrameType
from typing import TYPE_CHECKING, Any

import click

from agent.errors import AgentError
from flumi.cli.connecting import impersonation_options, on_cluster
from flumi.cli.exiting import exit_for_signal
from flumi.cli.options import Parsed, agent_wide, agent_wide_options, artifact_options, say, warn
from flumi.errors import FlumiError
from kube.errors import KubeError
from kube.objects import ObjectKey

if TYPE_CHECKING:
    from agent.engine.operations import Kind, OperationResult
    from flumi.cluster.source_status import PublishedArtifact
    from kube.client import Client


def _key_and_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise ValueError("it must look like KEY=VALUE")
    return key, value


@click.command()
@artifact_options
@click.option(
    "--program",
    metavar="NAMESPACE/NAME",
    help="Deploy this Program's artifact, instead of giving --flux-url and --flux-digest.",
)
@agent_wide_options
@impersonation_options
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
@click.option(
    "--allow-empty",
    is_flag=True,
    help="Deploy a YAML program that has no resources, even if that deletes all of the stack's.",
)
@click.option(
    "--unread-path",
    "unread",
    metavar="PATTERN",
    multiple=True,
    help="Files that the program does not read, so that it may run without them. May be repeated.",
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
    kind: Kind = "up"
    if preview:
        kind = "preview"
    elif destroy:
        kind = "destroy"
    try:
        result = _deploy(kind, **options)
    except (AgentError, FlumiError, KubeError, OSError) as error:
        if as_json:
            click.echo(json.dumps({"result": "failed", "outputs": {}, "error": str(error)}))
        raise
    from agent.redaction import MASK

    masked = result.masked_names
    outputs = {
        masked.get(name, name): MASK if output.secret or name in masked else output.value
        for name, output in result.outputs.items()
    }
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
    allow_empty: bool,
    unread: tuple[str, ...],
) -> "OperationResult":
    from agent.engine.deploy import deploy, fetched, refuse_missing_files
    from agent.engine.session import Session
    from agent.fetch.artifact import Fetch
    from agent.project.config import ConfigItem

    if program:
        artifact = _artifact_of(program)
        flux_url = artifact.url
        flux_digest = artifact.digest
        say(f"Program {program} is at revision {artifact.revision}")
    with fetched(Fetch(flux_url or "", flux_digest or "", warn, timeout), subfolder) as source:
        if kind != "destroy":
            refuse_missing_files(source, unread)
        session = Session(source.workspace, _stop_on_signal(), say)
        items = [ConfigItem(*pair) for pair in config]
        return deploy(session, stack, kind, items, allow_empty=allow_empty)


def _artifact_of(program: str) -> "PublishedArtifact":
    """Return the current artifact of the Program with that NAME or NAMESPACE/NAME."""
    from flumi.cluster.artifacts import current_artifact

    async def find(client: "Client") -> "PublishedArtifact":
        namespace, slash, name = program.rpartition("/")
        key = ObjectKey(namespace if slash else client.default_namespace, name)
        if not key.is_valid():
            raise FlumiError(f"{program!r} is not a Program's NAMESPACE/NAME")
        return await current_artifact(client, key)

    return on_cluster({name: agent_wide(name) for name in ("kubeconfig", "context")}, find)


def _stop_on_signal() -> threading.Event:
    """Return an event that the first signal sets, so that Pulumi stops and saves its state.

    A second signal ends this process at once.
    """
    stop = threading.Event()

    def on_signal(signum: int, frame: FrameType | None) -> None:
        if stop.is_set():
            exit_for_signal(signum, frame)
        stop.set()

    for signum in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # A signal that is already ignored, as SIGHUP is under nohup, stays ignored.
        if signal.getsignal(signum) is not signal.SIG_IGN:
            signal.signal(signum, on_signal)
    return stop
