"""The change list of a run, with its values. The agent builds it, and the commands show it.

A StackDiff stores a `Diff` as JSON under these field names, so they must stay readable.
Every text in it is masked already.
"""

import gzip
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

MAX_PACKED_BYTES = 256 * 2**10
MAX_UNPACKED_BYTES = 8 * 2**20
MAX_PLACES = 500
"""The most hashes in status.secretPlaces."""
PLACE_DIGITS = 8
"""The greatest length of each of those hashes."""

ROOT_TYPE = "pulumi:pulumi:Stack"
"""The type of the resource that stands for the stack itself, and has its outputs."""

AMEND = "amend"
"""The op of a change to the state alone, such as to an option, an output or a default provider."""
REFRESH = "refresh"
"""The op of drift that an update takes into the state, and does not correct."""

DELETES_FIRST = "deletesFirst"
FORGETS = "forgets"
OLD_COPY = "oldCopy"
UNPROTECTS = "unprotects"

SECRET = "secret"
UNKNOWN = "unknown"
VOLATILE = "volatile"
REFORMATTED = "reformatted"

INPUTS = "inputs"
OPTIONS = "options"
OUTPUTS = "outputs"

_HARMLESS = ("update", "import", "create", AMEND, REFRESH)


def is_destructive(op: str, effects: Sequence[str]) -> bool:
    """Count any other op than the harmless ones, even one that a later Pulumi brings."""
    return op not in _HARMLESS or UNPROTECTS in effects


def needs_approval(rule: str, *, steps: int, destructive_steps: int) -> bool:
    """Tell whether a plan with so many steps waits under that value of `spec.approval`."""
    return bool({"Never": 0, "Destructive": destructive_steps}.get(rule, steps))


@dataclass(frozen=True, kw_only=True)
class ShownValue:
    """One side of a change."""

    value: Any = None
    marks: tuple[str, ...] = ()
    """Why there is no value to show: it is secret, unknown or volatile, or only reformatted."""
    omitted_characters: int | None = None


@dataclass(frozen=True, kw_only=True)
class ValueChange:
    """A change to one value. If only the provider knows how it changes, it has just its path."""

    group: str = INPUTS
    path: str
    json_path: str | None = None
    """The place within the JSON that the text at `path` holds."""
    old: ShownValue | None = None
    new: ShownValue | None = None
    lines: tuple[str, ...] | None = None
    """The line diff of a text. Each line starts with "-", "+" or " ", or is "@" for a gap."""
    omitted_lines: int | None = None
    forces_replacement: bool | None = None

    @property
    def name(self) -> str:
        """The property's name, which even those who may read no value see."""
        if self.group == INPUTS:
            return self.path
        return f"{self.group}{'' if self.path.startswith('[') else '.'}{self.path}"


@dataclass(frozen=True, kw_only=True)
class ResourceChange:
    op: str
    urn: str
    properties: tuple[str, ...] | None = None
    more_properties: int | None = None
    effects: tuple[str, ...] | None = None
    failed: bool | None = None
    values: tuple[ValueChange, ...] | None = None
    omitted_values: int | None = None

    @property
    def is_destructive(self) -> bool:
        return is_destructive(self.op, self.effects or ())

    def without_values(self) -> "ResourceChange":
        omitted = len(self.values or ()) + (self.omitted_values or 0)
        return replace(self, values=None, omitted_values=omitted or None)


@dataclass(frozen=True, kw_only=True)
class Commit:
    id: str
    subject: str


@dataclass(frozen=True, kw_only=True)
class Diff:
    steps: tuple[ResourceChange, ...] = ()
    commits: tuple[Commit, ...] = ()
    """The newest of the commits that the run's revision adds to the deployed one."""
    omitted_commits: int = 0


def pack(diff: Diff) -> bytes:
    """Return the diff as gzip. If it is too large, the last steps lose their values, or go."""
    steps = diff.steps
    with_values = len(steps)
    while True:
        text = json.dumps(replace(diff, steps=steps), default=_set_fields).encode()
        if len(text) <= MAX_UNPACKED_BYTES:
            packed = gzip.compress(text, 6, mtime=0)
            if len(packed) <= MAX_PACKED_BYTES:
                return packed
        if with_values:
            with_values = with_values * 2 // 3
            steps = (*steps[:with_values], *(each.without_values() for each in steps[with_values:]))
        else:
            steps = steps[: len(steps) * 2 // 3]


def _set_fields(part: object) -> dict[str, Any]:
    return {name: value for name, value in vars(part).items() if value is not None}
