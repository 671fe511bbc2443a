"""`flumi agent serve`, which takes the flags of pulumi-kubernetes-operator's agent."""

import gc
import os
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path
from typing import Any

import click

from flumi.cli.options import agent_wide, agent_wide_options, switch
from kube.objects import ObjectKey

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_LEVEL_THAT_LOGS_SECRETS = 9
_FORK_SUPPORT = "GRPC_ENABLE_FORK_SUPPORT"


@click.command()
@click.option(
    "-w",
    "--workspace",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    required=True,
    help="The folder that the artifact was unpacked into.",
)
@click.option(
    "--dir", "subfolder", default="", help="The folder within the workspace that holds Pulumi.yaml."
)
@switch("--skip-install", help="Do not run `pulumi install` at the start.")
@click.option(
    "-s", "--stack", help="A Pulumi stack to select at the start. It is created if it is missing."
)
@click.option(
    "--secrets-provider", default="", help="The secrets provider to use if --stack creates a stack."
)
@click.option(
    "--env-file", help="A dotenv file of variables for Pulumi. A missing file counts as empty."
)
@click.option(
    "--secret-env",
    multiple=True,
    metavar="NAME",
    help="A variable that comes from a Secret. Its value is hidden in logs and errors, unless it is"
    " a setting such as AWS_REGION. May be repeated.",
)
@click.option(
    "--secret-dir",
    type=click.Path(path_type=Path),
    multiple=True,
    help="The folder of a mounted Secret. Its values are treated like those of --secret-env."
    " May be repeated.",
)
@click.option(
    "--host",
    help="The address to listen on. Default: 127.0.0.1 if --auth-mode is none, else 0.0.0.0.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=50051, help="The port to listen on.")
@click.option(
    "--auth-mode",
    type=click.Choice(["none", "kube", "tls"]),
    help="How to authenticate callers: not at all, by Kubernetes token, or by mutual TLS."
    " Default: none.",
)
@click.option(
    "--kube-audience",
    multiple=True,
    help="With --auth-mode kube, accept tokens for this audience. May be repeated.",
)
@click.option(
    "--kube-workspace-namespace",
    envvar="WORKSPACE_NAMESPACE",
    show_envvar=True,
    help="With --auth-mode kube, the namespace of the workspace. Callers need access to it.",
)
@click.option(
    "--kube-workspace-name",
    envvar="WORKSPACE_NAME",
    show_envvar=True,
    help="With --auth-mode kube, the name of the workspace. Callers need access to it.",
)
@click.option(
    "--tls-identity",
    type=_FILE,
    help="With --auth-mode tls, a PEM file with the agent's certificate and private key.",
)
@click.option(
    "--tls-client-certificate",
    metavar="PEM",
    help="With --auth-mode tls, the certificate of the only caller to accept, as PEM text.",
)
@click.option(
    "--transient-dir",
    type=click.Path(path_type=Path),
    multiple=True,
    help="A volume that is deleted with the pod, so Pulumi's state must not be kept there."
    " May be repeated.",
)
@click.option(
    "--pulumi-log-level",
    type=click.IntRange(0, 11),
    default=0,
    help="The value for Pulumi's --verbose flag. At 9 and above, Pulumi logs secret values.",
)
@agent_wide_options
def serve(**options: Any) -> None:
    """Serve the Automation API over gRPC."""
    from agent.children import fork_reaper_if_init
    from agent.home import missing_user_variables

    options["auth_mode"] = options["auth_mode"] or _default_auth_mode(options)
    fork_reaper_if_init()
    # By default, gRPC stops and restarts its threads around each fork. The agent forks only to run
    # another program, so it does not need that.
    os.environ.setdefault(_FORK_SUPPORT, "0")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.update(missing_user_variables())

    # Pulumi is asked for its version during the imports, which the garbage collector would slow.
    gc.disable()
    from concurrent.futures import ThreadPoolExecutor

    from agent.engine.version import installed_version

    version = ThreadPoolExecutor(1).submit(installed_version)

    import asyncio
    import logging

    from agent.engine.stacks import StackChoice
    from agent.engine.workspace import Workspace
    from agent.project.env_file import read_env_file
    from agent.service import server
    from flumi import logs
    from flumi.network.addresses import Address

    gc.freeze()
    gc.enable()
    logs.configure(logging.DEBUG if agent_wide("verbose") else logging.INFO)
    if options["pulumi_log_level"] >= _LEVEL_THAT_LOGS_SECRETS:
        logging.warning("at this --pulumi-log-level, Pulumi logs secret values")
    host = options["host"] or ("127.0.0.1" if options["auth_mode"] == "none" else "0.0.0.0")
    stack = options["stack"]
    settings = server.ServerSettings(
        address=str(Address(host.strip("[]"), options["port"])),
        install=not options["skip_install"],
        stack=StackChoice(stack, True, options["secrets_provider"]) if stack else None,
        guard=_guard(options),
        tls=_tls(options),
        transient_folders=options["transient_dir"],
    )
    workspace = Workspace(
        options["workspace"],
        options["subfolder"],
        env=read_env_file(Path(options["env_file"])) if options["env_file"] else {},
        secret_variables=options["secret_env"],
        secret_folders=options["secret_dir"],
        log_level=options["pulumi_log_level"],
        version=version.result(),
    )
    asyncio.run(server.serve(workspace, settings))


def _default_auth_mode(options: dict[str, Any]) -> str:
    """Return "none", unless an authentication flag shows that the user forgot --auth-mode."""
    modes = {"tls_identity": "tls", "tls_client_certificate": "tls", "kube_audience": "kube"}
    for name, mode in modes.items():
        if options[name]:
            raise click.UsageError(f"--{name.replace('_', '-')} needs --auth-mode {mode}")
    return "none"


def _uses_auth_mode(mode: str, options: dict[str, Any], *needed: str) -> bool:
    """Return whether this mode is chosen. If it is, require the options in `needed`."""
    if options["auth_mode"] != mode:
        return False
    for name in needed:
        if not options[name]:
            raise click.UsageError(f"--auth-mode {mode} needs --{name.replace('_', '-')}")
    return True


def _tls(options: dict[str, Any]) -> Any:
    if not _uses_auth_mode("tls", options, "tls_identity", "tls_client_certificate"):
        return None

    import grpc

    identity = options["tls_identity"].read_bytes()
    caller = options["tls_client_certificate"].encode()
    return grpc.ssl_server_credentials([(identity, identity)], caller, require_client_auth=True)


def _guard(options: dict[str, Any]) -> AbstractAsyncContextManager[Any]:
    needed = ("kube_audience", "kube_workspace_namespace", "kube_workspace_name")
    if not _uses_auth_mode("kube", options, *needed):
        return nullcontext()

    from agent.service.auth import kube_guard

    workspace = ObjectKey(options["kube_workspace_namespace"], options["kube_workspace_name"])
    audiences = [name for value in options["kube_audience"] for name in value.split(",")]
    return kube_guard(agent_wide("kubeconfig"), agent_wide("context"), workspace, audiences)
