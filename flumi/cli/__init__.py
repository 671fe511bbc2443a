"""The `flumi` command. Each subcommand imports what it needs only when it runs."""

import signal
import sys
from types import FrameType

import click

from agent.errors import AgentError
from flumi.cli.agent import agent
from flumi.cli.manager import manager
from flumi.cli.sandbox import demo, sandbox, tools
from flumi.errors import FlumiError
from kube.errors import KubeError


@click.group(
    commands=[agent, demo, manager, sandbox, tools],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    no_args_is_help=False,
    invoke_without_command=True,
)
@click.version_option(package_name="flumi", message="flumi %(version)s")
@click.pass_context
def flumi(context: click.Context) -> None:
    """A Flux-compatible artifact server for Pulumi."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def main() -> None:
    for signum in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signum, _unwind)
    try:
        sys.exit(flumi.main(prog_name="flumi", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as request:
        click.echo(request.format_message())
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "flumi"
        _fail(f"{error.format_message()} (see `{command} --help`)")
    except (AgentError, FlumiError, KubeError, OSError) as error:
        _fail(str(error))


def _unwind(signum: int, _: FrameType | None) -> None:
    """Leaves through every `finally`, so that nothing half-made stays behind."""
    raise SystemExit(128 + signum)


def _fail(message: str) -> None:
    click.echo(f"error: {' '.join(message.split())}", err=True)
    sys.exit(1)
