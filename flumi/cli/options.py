"""Option types and helpers that several commands share."""

import atexit
import gc
import signal
from collections.abc import Callable
from typing import Any, TypeVar

import click

from kube.durations import seconds
from kube.labels import Selector
from kube.objects import ObjectKey, is_namespace

Command = TypeVar("Command", bound=Callable[..., Any])
Options = dict[str, Any]


def positive_seconds(text: str) -> float:
    if (duration := seconds(text)) == 0:
        raise ValueError("it must be more than 0")
    return duration


class Parsed(click.ParamType):  # type: ignore[type-arg]
    """An option type that converts with a function, and reports its ValueError as a usage error."""

    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except ValueError as error:
            self.fail(str(error), param, ctx)


def _namespace(text: str) -> str:
    if text and not is_namespace(text):
        raise ValueError(f"{text!r} is not a valid namespace name")
    return text


def _object_name(text: str) -> str:
    if not ObjectKey("default", text).is_valid():
        raise ValueError(f"{text!r} is not a valid object name")
    return text


DURATION = Parsed("duration", positive_seconds)
NAMESPACE = Parsed("namespace", _namespace)
NAME = Parsed("name", _object_name)

selector_option = click.option(
    "-l",
    "--selector",
    type=Parsed("selector", Selector.parse),
    default="",
    help="Select only objects whose labels match, such as team=a,tier!=test.",
)


def switch(*names: str, **settings: Any) -> Callable[[Command], Command]:
    """Define a boolean flag that also accepts Go's form, --name=false."""
    return click.option(
        *names, type=bool, is_flag=False, flag_value=True, default=False, metavar="", **settings
    )


def cluster_options(command: Command, **settings: Any) -> Command:
    context = click.option("--context", help="The kubeconfig's context to use.", **settings)
    kubeconfig = click.option(
        "--kubeconfig",
        metavar="FILE",
        help="The kubeconfig to use. Default: KUBECONFIG, the pod's service account, then"
        " ~/.kube/config.",
        **settings,
    )
    return kubeconfig(context(command))


def artifact_options(command: Command) -> Command:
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


def agent_wide_options(command: Command) -> Command:
    """Add the options that may come before or after a subcommand of `flumi agent`."""

    def remember(context: click.Context, option: click.Parameter, value: Any) -> None:
        if value:
            context.meta[f"flumi.{option.name}"] = value

    shared: dict[str, Any] = {"expose_value": False, "callback": remember}
    verbose = click.option("-v", "--verbose", is_flag=True, help="Log in more detail.", **shared)
    return verbose(cluster_options(command, **shared))


def agent_wide(name: str) -> Any:
    """Return the value of an option that `agent_wide_options` added."""
    return click.get_current_context().meta.get(f"flumi.{name}")


def stop_collecting_garbage() -> None:
    """Speed up a command that reads many objects and then ends.

    Such data has no reference cycles, so the garbage collector would only scan it again and again.
    """
    gc.disable()
    atexit.register(gc.freeze)  # Python collects once more when it exits, unless all is frozen.


def end_on_hangup_as_on_sigterm() -> None:
    """Clean up if the terminal is closed. Under nohup, the signal stays ignored."""
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.getsignal(signal.SIGTERM))


def say(line: str) -> None:
    """Print a progress line to stderr, which keeps stdout for results."""
    click.echo(line, err=True)


def say_error(message: str) -> None:
    say(f"error: {' '.join(message.split())}")


def warn(line: str) -> None:
    say(f"warning: {line}")
