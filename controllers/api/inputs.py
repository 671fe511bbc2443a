"""All that a run depends on. A run is due when its inputs differ from the last attempt's.

A new input is one field here, and the line of `rules/inputs/current.py` that fills it. Runs and
plans then store it, and every rule compares it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Annotated, Any

from kube.schema import Int64, Value, about

EDITED = "the Stack was edited"


def _input(cause: str | Callable[["Inputs", "Inputs"], str | None]) -> Any:
    """Declare an input, with the words that follow "a run is due because" when it has changed.

    A function chooses the words from the present and the earlier inputs. If it returns None, the
    change needs no run.
    """
    return field(default=None, metadata={"cause": cause})


def _new_revision(now: "Inputs", _: "Inputs") -> str:
    return f"the source is at {now.commit or ''}"


def _rollback_changed(now: "Inputs", before: "Inputs") -> str:
    if now.rollback:
        return f"a rollback to {now.commit} was requested"
    return f"the rollback has ended, and {_new_revision(now, before)}"


def _refresh_requested(now: "Inputs", _: "Inputs") -> str | None:
    return "a refresh was requested" if now.refresh_request else None


def _other_files(now: "Inputs", before: "Inputs") -> str | None:
    """Take an attempt that recorded no digest to have had the same files."""
    return f"the files of revision {now.commit} have changed" if before.digest else None


def _rotated(now: "Inputs", before: "Inputs") -> str:
    for entry in now.watched or ():
        kind, _, name = entry.rpartition("@")[0].partition("/")
        if name and entry not in (before.watched or ()):
            return f"the {kind} {name} has changed"
    return "a watched object has changed"


@dataclass(frozen=True, slots=True, kw_only=True)
class Inputs(Value):
    """The inputs of one run. The parts of the status that describe a run or a plan extend this."""

    generation: Annotated[
        Int64 | None,
        about("The generation of the last edit or the deletion, as in status.specVersion."),
    ] = _input(EDITED)
    refresh_request: Annotated[
        str | None,
        about("The value of the pulumi.com/refresh-request annotation when the run began."),
    ] = _input(_refresh_requested)
    rollback: Annotated[
        str | None,
        about("The request in pulumi.com/rollback, if that has chosen the revision."),
    ] = _input(_rollback_changed)
    reconcile_request: Annotated[
        str | None,
        about("The value of the pulumi.com/reconciliation-request annotation when the run began."),
    ] = _input("a reconciliation was requested")
    commit: Annotated[
        str | None,
        about("The revision of the source for this run."),
    ] = _input(_new_revision)
    digest: Annotated[
        str | None,
        about("The artifact's digest, if the revision alone does not identify it."),
    ] = _input(_other_files)
    outputs_digest: Annotated[
        str | None,
        about("A hash of the outputs of other Stacks that configFrom passes to the run."),
    ] = _input("an output that it takes from another Stack has changed")
    watched: Annotated[
        tuple[str, ...] | None,
        about(
            "The watched Secrets and ConfigMaps that the run uses, as KIND/NAME@RESOURCEVERSION."
        ),
    ] = _input(_rotated)

    def difference(self, before: "Inputs") -> str | None:
        """Return in words the first change since `before`, or None if the inputs are the same."""
        for name, cause in _CAUSES.items():
            # An empty value may be stored, or left out.
            if (getattr(self, name) or None) == (getattr(before, name) or None):
                continue
            if words := cause(self, before) if callable(cause) else cause:
                return words
        return None

    def input_fields(self) -> dict[str, Any]:
        """Return the inputs alone, as the arguments for another type that extends Inputs."""
        return {name: getattr(self, name) for name in _CAUSES}


_CAUSES: dict[str, str | Callable[[Inputs, Inputs], str | None]] = {
    each.name: each.metadata["cause"] for each in fields(Inputs)
}
