"""Puts a run's steps into words."""

import re
from collections.abc import Mapping, Sequence

from agent.diffs import ResourceChange
from controllers.api.plans import Step

DRIFT_WORDS = {"delete": "gone", "update": "changed"}
"""What each operation of a drift check says about the real resource."""

MAX_OUTPUT_NAME_LENGTH = 240

_OPS = ("delete", "replace", "update", "import", "create", "amend", "refresh")
_OP = re.compile(r"[a-z][a-z-]{0,29}")
_RANKS = {op: rank for rank, op in enumerate(_OPS)}


def omitted_from(listed: Sequence[Step | ResourceChange], counts: Mapping[str, int]) -> int:
    """Return how many of the counted steps are not listed. A failed step is never counted."""
    return sum(counts.values()) - sum(not step.failed for step in listed)


def summary_of(counts: Mapping[str, int] | None) -> str:
    """Return words such as "1 to delete, 2 to create". An unknown operation comes first."""
    if not counts:
        return "no changes"
    ops = sorted(counts, key=lambda op: _RANKS.get(op, -1))
    # A pod reports the operations, and these words go into Markdown unquoted.
    return ", ".join(f"{counts[op]} to {op if _OP.fullmatch(op) else 'change'}" for op in ops)


def drift_summary_of(counts: Mapping[str, int] | None) -> str:
    """Return words such as "1 gone, 2 changed", or "" if nothing has drifted."""
    found = sorted((counts or {}).items())
    return ", ".join(f"{number} {DRIFT_WORDS.get(op, op)}" for op, number in found)


def type_and_name(urn: str) -> tuple[str, str]:
    """Return the resource's own type, without those of its parents, and its name."""
    *_, types, name = ("", *urn.split("::", 3))
    return types.rpartition("$")[2], name


def output_key(name: str) -> str:
    """Return an output's name as status.outputs and configFrom have it: a valid key of a Secret."""
    return re.sub(r"[^-._a-zA-Z0-9]|^\.(?=\.|$)", "_", name)[:MAX_OUTPUT_NAME_LENGTH] or "_"
