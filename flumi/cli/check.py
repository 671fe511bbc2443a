"""The arguments of `flumi check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from flumi.cli.connecting import on_cluster
from flumi.cli.options import DURATION, NAME, Options
from flumi.cli.selecting import namespace_options
from flumi.errors import FlumiError
from kube.objects import Json

if TYPE_CHECKING:
    from kube.client import Client

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@namespace_options
@click.option(
    "--backend",
    metavar="URL",
    envvar="PULUMI_BACKEND_URL",
    show_envvar=True,
    default="https://api.pulumi.com",
    help="The Pulumi backend to test. Both this command and the workspace pod must reach it.",
)
@click.option(
    "--organization", help="The Pulumi Cloud organization. Default: the access token's own."
)
@click.option(
    "--access-token-secret",
    type=NAME,
    help="The Secret whose accessToken key the workspace pod uses. Default, for Pulumi Cloud:"
    " pulumi-access-token.",
)
@click.option(
    "--env-secret",
    type=NAME,
    multiple=True,
    help="A Secret with environment variables for the workspace pod. May be repeated.",
)
@click.option(
    "--service-account",
    type=NAME,
    help="The workspace pod's ServiceAccount. Default: the one named default.",
)
@click.option(
    "--stack-spec",
    metavar="YAML",
    default="",
    help="Fields to merge into the spec of the test Stack.",
)
@click.option(
    "--program",
    type=_FILE,
    help="A Program manifest to deploy instead of the built-in one, which has no resources.",
)
@click.option(
    "--program-only",
    is_flag=True,
    help="Only publish a Program and download its artifact. Create no Stack.",
)
@click.option(
    "--timeout",
    type=DURATION,
    default="10m",
    help="Time limit for the check. The cleanup afterwards has the same limit.",
)
def check(program: Path | None, program_only: bool, timeout: float, **options: Any) -> None:
    """Test an installation from end to end.

    The command deploys a stack, finds it in the backend, and removes it. It queries the backend
    itself, with the pulumi on PATH and your own credentials.
    """
    from flumi.cli.reporting import report_progress
    from flumi.cli.signals import calling_on_first_signal
    from flumi.cluster.backend import Backend
    from flumi.cluster.check import EndToEndCheck, PassedStep
    from flumi.views.check import passed_line

    body = _program_in(program) if program else None
    spec = _stack_spec(options)

    def show(step: PassedStep) -> None:
        click.echo(passed_line(step))

    async def run(client: "Client") -> None:
        namespace = options["namespace"] or client.default_namespace
        backend = None if program_only else Backend(spec["backend"], options["organization"])
        end_to_end = EndToEndCheck(client, namespace, show, report_progress)
        with calling_on_first_signal(end_to_end.interrupt):
            await end_to_end.run(body, spec, backend, timeout)

    on_cluster(options, run)


def _stack_spec(options: Options) -> Json:
    """Return the fields that the flags give the test Stack. --stack-spec overrides the others."""
    from pydantic import ValidationError

    from controllers.api.stack_spec import StackSpec
    from kube.strategic_merge import merge

    token_secret = options["access_token_secret"]
    if not token_secret and options["backend"].startswith(("https://", "http://")):
        token_secret = "pulumi-access-token"
    spec = {
        "backend": options["backend"],
        "accessTokenSecret": token_secret,
        "envSecrets": list(options["env_secret"]),
        "serviceAccountName": options["service_account"],
    }
    given = _read_yaml_map(options["stack_spec"].encode() or b"{}", "--stack-spec")
    try:
        StackSpec.model_validate({"stack": "any"} | given)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise FlumiError(f"in --stack-spec, {place} is missing or malformed") from None
    merged: Json = merge({key: value for key, value in spec.items() if value}, given)
    return {"backend": options["backend"]} | merged


def _program_in(file: Path) -> Json:
    from fileserver.programs import PROGRAMS, body_of

    manifest = _read_yaml_map(file.read_bytes(), str(file))
    if manifest.get("kind") != PROGRAMS.kind:
        raise FlumiError(f"{file} is not a Program")
    return body_of(manifest)


def _read_yaml_map(content: bytes, name: str) -> Json:
    from flumi.manifests.documents import UnreadableFile, read_documents
    from flumi.manifests.scalars import KUBECTL

    try:
        documents = [found for found in read_documents(content, KUBECTL) if found is not None]
    except UnreadableFile as error:
        raise FlumiError(f"{name}:{error.line}: {error}") from None
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise FlumiError(f"{name} must be one YAML map")
    return documents[0]
