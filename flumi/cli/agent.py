"""The `flumi agent` commands, except for `deploy` and `serve`, which have their own modules."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agent.fetch.link import LINK_DIR_VARIABLE, LINK_VARIABLE, link_into
from agent.fetch.placeholder import PLACEHOLDER_VARIABLE, write_placeholder
from agent.git import WITHOUT_SSH_VARIABLE
from flumi.cli.connecting import impersonation_options, refuse_impersonation
from flumi.cli.deploy import deploy
from flumi.cli.options import agent_wide_options, artifact_options, stop_collecting_garbage, warn
from flumi.cli.serve import serve

if TYPE_CHECKING:
    from agent.fetch.staging import Download


def _link_options(command: Callable[..., None]) -> Callable[..., None]:
    link = click.option(
        "--link",
        type=click.Path(path_type=Path),
        envvar=LINK_VARIABLE,
        show_envvar=True,
        help="Also create this path as a symbolic link to the target.",
    )
    link_dir = click.option(
        "--link-dir",
        default="",
        envvar=LINK_DIR_VARIABLE,
        show_envvar=True,
        help="Make --link lead to this folder within the target.",
    )
    return link(link_dir(command))


@click.group(commands=[deploy, serve])
@agent_wide_options
@impersonation_options
def agent() -> None:
    """Fetch Flux artifacts or git repositories, and deploy them with Pulumi."""
    context = click.get_current_context()
    refuse_impersonation(context, agent.commands[context.invoked_subcommand or ""])


@agent.command()
@artifact_options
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
    help="Try the download only once. If it fails, write a placeholder project to this folder"
    " within the target, so that `agent serve` can start and load the artifact itself.",
)
@click.option(
    "--git-url",
    metavar="URL",
    help="Check out this git repository, instead of fetching an artifact. The credentials come"
    " from GIT_TOKEN, GIT_SSH_PRIVATE_KEY and similar variables.",
)
@click.option("--git-revision", help="The commit, branch or tag to check out. Default: HEAD.")
@click.option(
    "--git-merge-into",
    metavar="HASH",
    help="Check out what merging the revision into this commit would give. If flumi cannot merge"
    " them, it warns and checks out the revision as it is.",
)
@_link_options
@agent_wide_options
def init(target_dir: Path, timeout: float, link: Path | None, link_dir: str, **given: str) -> None:
    """Fill a folder from an artifact or a git repository."""
    kinds = {option.partition("_")[0] for option, value in given.items() if value}
    kinds.discard("placeholder")
    name = given["project_name"]
    runtime = given["project_runtime"]
    download: Download | None = None
    if kinds == {"flux"} and given["flux_url"]:
        from agent.fetch.artifact import Fetch

        download = Fetch(given["flux_url"], given["flux_digest"] or "", warn, timeout)
    elif kinds == {"git"} and given["git_url"]:
        revision = given["git_revision"] or "HEAD"
        download = _checkout(given["git_url"], revision, given["git_merge_into"] or "", timeout)
    elif not (kinds == {"project"} and name and runtime):
        raise click.UsageError(
            "give either --flux-url and --flux-digest, or --git-url, or --project-name and"
            " --project-runtime"
        )
    from agent.fetch.target import replacing

    if download is None:
        from agent.project.project_file import write_empty_project

        with replacing(target_dir, source=f"{name} {runtime}") as staged:
            write_empty_project(staged, name, runtime)
    elif given["placeholder_dir"]:
        download.into_or_placeholder(target_dir, given["placeholder_dir"])
    else:
        download.into(target_dir)
    if link:
        link_into(target_dir, link, link_dir)


def _checkout(url: str, revision: str, merge_into: str, seconds: float) -> "Download":
    from agent.git.access import Access
    from agent.git.checkout import Checkout

    access = Access.from_variables(os.environ)
    shallow = os.environ.get("GIT_SHALLOW") == "true"
    return Checkout(
        url, revision, access, warn, shallow=shallow, merge_into=merge_into, seconds=seconds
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
@click.option(
    "--without-ssh",
    is_flag=True,
    envvar=WITHOUT_SSH_VARIABLE,
    show_envvar=True,
    help="Leave the libraries for git over SSH out of the copy.",
)
@click.option(
    "--target-dir",
    type=click.Path(path_type=Path),
    help="A folder for a placeholder project, so that `agent serve` can start and load the source.",
)
@click.option(
    "--placeholder-dir",
    default="",
    envvar=PLACEHOLDER_VARIABLE,
    show_envvar=True,
    help="Write the placeholder to this folder within the target.",
)
@_link_options
def bootstrap(tls_identity: Path, report: Path, copy_to: Path | None, **given: Any) -> None:
    """Prepare a workspace pod: create its TLS key, and copy the agent into it.

    If FLUMI_FROZEN_VALUES lists mounted values, it also records their digests, so that the agent
    can tell later whether they have changed.
    """
    stop_collecting_garbage()
    from agent import mounted_values
    from kube.certificates import self_signed

    if frozen := os.environ.get(mounted_values.FROZEN_VARIABLE, "").split():
        mounted_values.record_snapshot(frozen)
    identity = self_signed("flumi-workspace")
    tls_identity.touch(0o640)
    tls_identity.write_bytes(b"".join(identity))
    if copy_to:
        from flumi.bootstrap.runtime_copy import copy_runtime

        copy_runtime(copy_to, with_ssh=not given["without_ssh"])
    if target := given["target_dir"]:
        write_placeholder(target, given["placeholder_dir"])
        if given["link"]:
            link_into(target, given["link"], given["link_dir"])
    report.write_bytes(identity.certificate)


@agent.command("pulumi", hidden=True)
@click.option("--workspace", type=click.Path(path_type=Path), required=True)
@click.option("--dir", "subfolder", default="")
@click.option("--env-file", type=click.Path(path_type=Path), required=True)
@click.option("--stack", required=True)
@click.option("--input-bytes", type=click.IntRange(0), required=True)
@click.argument("arguments", nargs=-1)
def pulumi_in_pod(
    workspace: Path, subfolder: str, env_file: Path, arguments: tuple[str, ...], **options: Any
) -> int:
    """Run Pulumi for `flumi pulumi`, inside the workspace pod."""
    from agent.by_hand import run_pulumi
    from agent.engine.workspace import Workspace
    from agent.home import missing_user_variables
    from agent.project.env_file import read_env_file

    os.environ.update(missing_user_variables())
    found = Workspace(workspace, subfolder, env=read_env_file(env_file))
    return run_pulumi(arguments, found.project.folder, {**os.environ, **found.env}, **options)


@agent.command()
def version() -> None:
    """Print flumi's version."""
    import importlib.metadata

    click.echo(importlib.metadata.version("flumi"))
