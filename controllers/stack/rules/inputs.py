"""What a run depends on, and the request that describes one run."""

from dataclasses import dataclass, field
from typing import NamedTuple

from controllers.api.stack import CurrentUpdate, LastUpdate, ProjectInfo
from controllers.api.stack_spec import StackSpec
from controllers.stack.record import Stack
from controllers.stack.rules.kinds import RunKind
from controllers.stack.sources.source import Source
from kube.objects import timestamp


class Inputs(NamedTuple):
    """All that a run depends on. A run is due when these differ from the last attempt's."""

    generation: int | None
    request: str
    revision: str

    @classmethod
    def of_stack(cls, stack: Stack, source: Source | None) -> "Inputs":
        return cls(stack.generation, stack.request, source.revision if source else "")

    @classmethod
    def of_last(cls, last: LastUpdate) -> "Inputs":
        return cls(last.generation, last.reconcile_request or "", last.last_attempted_commit or "")


@dataclass(frozen=True, slots=True)
class RunRequest:
    """A run that is due. Two requests are equal if they ask for the same work."""

    kind: RunKind
    inputs: Inputs
    source: Source | ProjectInfo
    """The artifact to run, or the empty project that a destroy uses in its place."""
    spec: StackSpec = field(compare=False, repr=False)
    name: str = field(compare=False)
    why: str = field(compare=False)

    def as_update(self, pod_uid: str | None, started_at: float) -> CurrentUpdate:
        return CurrentUpdate(
            name=self.name,
            type=self.kind.name,
            generation=self.inputs.generation,
            reconcile_request=self.inputs.request or None,
            commit=self.inputs.revision,
            pod_uid=pod_uid,
            start_time=timestamp(started_at),
        )
