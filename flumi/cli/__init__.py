"""The `flumi` command. Each subcommand imports what it needs only when it runs."""

import sys
from collections.abc import Sequence
from importlib import import_module

import click

from agent.errors import AgentError
from flumi.cli.completion import complete_namespace
from flumi.cli.connecting import impersonation_options, refuse_impersonation
from flumi.cli.exiting import exit_on_signals
from flumi.cli.options import NAMESPACE, cluster_options, say_error
from flumi.errors import FlumiError
from kube.errors import KubeError

_COMMANDS_IN = {
    "listing": ("get", "graph"),
    "reconciling": ("reconcile", "suspend", "resume"),
    "changes": ("plan", "drift", "wait"),
    "previewing": ("preview",),
    "decisions": ("approve", "reject", "rollback"),
    "history": ("runs", "logs", "tree"),
    "recovery": ("cancel", "unlock", "pulumi"),
    "ui": ("ui",),
    "check": ("check",),
    "completion": ("completion",),
    "manifests": ("lint", "render", "wrap"),
    "agent": ("agent",),
    "manager": ("manager",),
    "sandbox": ("demo", "sandbox", "tools"),
}
_MODULE_OF = {name: module for module, names in _COMMANDS_IN.items() for name in names}


def _import_command(name: str) -> click.Command:
    command: click.Command = getattr(import_module(f"flumi.cli.{_MODULE_OF[name]}"), name)
    return command


class _LazyGroup(click.Group):
    """Imports only the subcommand that runs, because each new pod waits for flumi to start."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*_MODULE_OF, *self.commands})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _MODULE_OF:
            return _import_command(cmd_name)
        if cmd_name not in self.commands:  # click suggests names only from this dictionary.
            for name in _MODULE_OF:
                self.commands[name] = _import_command(name)
        return self.commands.get(cmd_name)


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    no_args_is_help=False,
    invoke_without_command=True,
)
@click.version_option(package_name="flumi", message="flumi %(version)s")
@cluster_options
@impersonation_options
@click.option(
    "-n",
    "--namespace",
    type=NAMESPACE,
    shell_complete=complete_namespace,
    help="The namespace that the command works in.",
)
def flumi(**global_options: str | None) -> None:
    """A Flux-compatible artifact server for Pulumi."""
    context = click.get_current_context()
    if (name := context.invoked_subcommand) is None:
        click.echo(context.get_help())
        return
    # As with kubectl, these options may come before or after the subcommand.
    given = {option: value for option, value in global_options.items() if value}
    command = flumi.get_command(context, name)
    assert command is not None
    for option in sorted(given.keys() - {param.name for param in command.params}):
        raise click.UsageError(f"flumi {name} does not take --{option}")
    refuse_impersonation(context, command)
    context.default_map = {name: given}


def main() -> None:
    # structlog imports rich if that is installed, which costs 0.1 s and 5 MB. flumi never uses it.
    sys.modules.setdefault("rich", None)  # type: ignore[arg-type]
    exit_on_signals()
    run_command()


def run_command(arguments: Sequence[str] | None = None) -> None:
    """Run flumi with these arguments, or the process's. Print an expected error as one line."""
    try:
        sys.exit(flumi.main(arguments, prog_name="flumi", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as request:
        click.echo(request.format_message())
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "flumi"
        _fail(f"{error.format_message()} (see `{command} --help`)")
    except (AgentError, FlumiError, KubeError, OSError) as error:
        _fail(str(error))


def _fail(message: str) -> None:
    say_error(message)
    sys.exit(1)
