"""`flumi tools`, `flumi sandbox` and `flumi demo`."""

import shlex
from pathlib import Path

import click

from flumi.cli.options import say


@click.command()
@click.option(
    "--build-yaml-host",
    is_flag=True,
    help="Build the pinned YAML host even if your own Pulumi has one.",
)
def tools(build_yaml_host: bool) -> None:
    """Install the sandbox's programs, and print their folder."""
    from flumi.sandbox.tools import ensure_tools

    click.echo(ensure_tools(say, build_yaml_host=build_yaml_host))


@click.command()
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the kubeconfig, the logs and Pulumi's state. Default: a temporary folder.",
)
@click.option(
    "--no-manager", is_flag=True, help="Do not start the manager, so that you can run your own."
)
def sandbox(folder: Path | None, no_manager: bool) -> None:
    """Run a local control plane and the manager until interrupted."""
    from flumi.sandbox.sandbox import Sandbox
    from flumi.sandbox.tools import ensure_tools

    programs = ensure_tools(say)
    say("Starting the sandbox")
    try:
        with Sandbox(programs, folder, manager=not no_manager) as running:
            for name, value in running.variables.items():
                click.echo(f"export {name}={shlex.quote(value)}")
            click.echo(f'export PATH={shlex.quote(str(programs))}:"$PATH"')
            say(f"Ready. Paste those lines into another shell. Logs are in {running.logs}.")
            say("To see the sandbox in a browser, run `flumi ui` in that shell.")
            running.supervise()
    except SystemExit:  # A signal is the normal way to stop the sandbox.
        say("The sandbox has stopped")


@click.command()
def demo() -> None:
    """Publish, deploy and edit a Program in a sandbox, and approve its destroy."""
    from flumi.sandbox.demo import run_demo
    from flumi.sandbox.tools import ensure_tools

    run_demo(ensure_tools(say))
