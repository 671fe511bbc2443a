"""Reads the words with which a user names objects. They follow kubectl's."""

from collections.abc import Sequence

import click

from kube.objects import ObjectKey

KINDS = ("program", "stack")

KindsAndNames = list[tuple[str, str | None]]
"""Pairs of a kind and a name. A name of None selects all objects of the kind."""


def parse_kind(word: str) -> str | None:
    kind = word.lower().removesuffix(".pulumi.com").removesuffix("s")
    return kind if kind in KINDS else None


def parse_names(words: Sequence[str], kinds: Sequence[str]) -> KindsAndNames:
    """Parse KIND NAME..., KIND/NAME... or NAME... into pairs. A name without a kind is a Stack."""
    leading_kind = parse_kind(words[0]) if words else None
    default_kind = leading_kind or "stack"
    named: KindsAndNames = []
    for word in words[1:] if leading_kind else words:
        before, slash, name = word.rpartition("/")
        kind = parse_kind(before) if slash else default_kind
        if kind is None or not ObjectKey("default", name).is_valid():
            raise click.UsageError(f"{word!r} is not NAME, stack/NAME or program/NAME")
        named.append((kind, name))
    named = list(dict.fromkeys(named)) or [(default_kind, None)]
    if any(kind not in kinds for kind, _ in named):
        raise click.UsageError("this command is for Stacks only")
    return named


def has_names(named: KindsAndNames) -> bool:
    return any(name for _, name in named)


def only_name(named: KindsAndNames) -> str | None:
    """Return the name if the user has given exactly one."""
    return named[0][1] if len(named) == 1 else None
