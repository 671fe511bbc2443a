"""`flumi check`."""

from pathlib import Path
from typing import Any

import click

from flumi.cli.options import DURATION, NAME, namespace_options, say
from flumi.errors import FlumiError
from kube.objects import Json

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@namespace_options
@click.option(
    "--backend",
    metavar="URL",
    envvar="PULUMI_BACKEND_URL",
    show_envvar=True,
    default="https://api.pulumi.com",
    help="Both this command and the workspace pod must reach it.",
)
@click.option("--organization", help="Pulumi Cloud's. Default: the token's own.")
@click.option(
    "--access-token-secret",
    type=NAME,
    help="The Secret with the pod's accessToken. Default, for Pulumi Cloud: pulumi-access-token.",
)
@click.option(
    "--env-secret",
    type=NAME,
    multiple=True,
    help="A Secret of variables for the pod. May be repeated.",
)
@click.option("--service-account", type=NAME, help="The pod's. Default: default.")
@click.option("--stack-spec", metavar="YAML", default="", help="Merged over the Stack's spec.")
@click.option(
    "--program", type=_FILE, help="A Program manifest to deploy instead of the empty one."
)
@click.option("--program-only", is_flag=True, help="Only publish a Program, and download it.")
@click.option(
    "--timeout", type=DURATION, default="10m", help="For the check; and again to clean up."
)
def check(program: Path | None, program_only: bool, timeout: float, **options: Any) -> None:
    """Prove an installation: deploy a stack, see it in the backend, and remove it.

    It asks the backend with the pulumi on PATH and your own credentials.
    """
    import asyncio

    from flumi.cluster.backend import Backend
    from flumi.cluster.check import Check
    from flumi.cluster.selection import connected

    body, spec = _program_in(program) if program else None, _stack_spec(options)

    async def run() -> None:
        async with connected(options["kubeconfig"], options["context"]) as client:
            trial = Check(client, options["namespace"] or client.default_namespace, click.echo, say)
            backend = None if program_only else Backend(spec["backend"], options["organization"])
            await trial.run(body, spec, backend, timeout)

    asyncio.run(run())


def _stack_spec(options: dict[str, Any]) -> Json:
    from pydantic import ValidationError

    from controllers.api.stack_spec import StackSpec
    from controllers.stack.workspace.merging import merge

    in_cloud = options["backend"].startswith(("https://", "http://"))
    spec = {
        "backend": options["backend"],
        "accessTokenSecret": options["access_token_secret"] or in_cloud * "pulumi-access-token",
        "envSecrets": list(options["env_secret"]),
        "serviceAccountName": options["service_account"],
    }
    given = _one_map(options["stack_spec"].encode() or b"{}", "--stack-spec")
    try:
        StackSpec.model_validate({"stack": "any"} | given)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise FlumiError(f"in --stack-spec, {place} is missing or malformed") from None
    merged: Json = merge({key: value for key, value in spec.items() if value}, given)
    return {"backend": options["backend"]} | merged


def _program_in(file: Path) -> Json:
    from fileserver.programs import PROGRAMS, body_of

    manifest = _one_map(file.read_bytes(), str(file))
    if manifest.get("kind") != PROGRAMS.kind:
        raise FlumiError(f"{file} is not a Program")
    return body_of(manifest)


def _one_map(content: bytes, name: str) -> Json:
    from flumi.manifests.documents import Unreadable, read_documents
    from flumi.manifests.scalars import KUBECTL

    try:
        documents = [found for found in read_documents(content, KUBECTL) if found is not None]
    except Unreadable as error:
        raise FlumiError(f"{name}:{error.line}: {error}") from None
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise FlumiError(f"{name} must be one YAML map")
    return documents[0]
