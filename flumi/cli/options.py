"""Option types and helpers that several commands share."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_DURATION_PART = r"([0-9]{1,9}(?:\.[0-9]+)?)(ms|s|m|h)"


def seconds(text: str) -> float:
    """A duration as Go writes it (1m30s), or a bare number of seconds."""
    text += "s" if text[-1:].isdigit() and text.replace(".", "").isdigit() else ""
    if not re.fullmatch(f"(?:{_DURATION_PART})+", text):
        raise ValueError(f"{text!r} is not a duration such as 500ms, 30s or 1m30s")
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_DURATION_PART, text))


def positive_seconds(text: str) -> float:
    if (duration := seconds(text)) == 0:
        raise ValueError("it must be more than 0")
    return duration


class Parsed(click.ParamType):  # type: ignore[type-arg]
    """Makes an option type of a function that raises ValueError."""

    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except ValueError as error:
            self.fail(str(error), param, ctx)


DURATION = Parsed("duration", positive_seconds)


def switch(*names: str, **settings: Any) -> Callable[[Command], Command]:
    """A flag that also takes Go's spelling, --name=false."""
    return click.option(
        *names, type=bool, is_flag=False, flag_value=True, default=False, metavar="", **settings
    )


def cluster_options(command: Command) -> Command:
    command = click.option("--context", help="The kubeconfig's context to use.")(command)
    return click.option(
        "--kubeconfig",
        metavar="FILE",
        help="Default: KUBECONFIG, the pod's service account, then ~/.kube/config.",
    )(command)


def say(line: str) -> None:
    """Progress, which never goes to stdout."""
    click.echo(line, err=True)


def warn(line: str) -> None:
    say(f"warning: {line}")
