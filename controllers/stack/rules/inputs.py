"""What a run depends on, and the request that describes one run."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from controllers.api.stack import CurrentUpdate, LastUpdate, ProjectInfo
from controllers.api.stack_spec import StackSpec
from controllers.stack.record import Stack
from controllers.stack.rules.kinds import RunKind
from controllers.stack.sources.source import Source
from kube.objects import timestamp

_PROGRAM_REVISION = re.compile(r"\d+@sha256:[0-9a-f]{64}")


def digest_that_counts(stack: Stack, source: Source) -> str:
    """Return the artifact's digest, or "" if its revision already identifies its files.

    A GitRepository's `include` changes the files but not the revision. A Program's revision has a
    hash of the files, while its digest also depends on the zlib that compressed them.
    """
    may_be_program = stack.source and stack.source.kind.kind in ("Program", "ExternalArtifact")
    return "" if may_be_program and _PROGRAM_REVISION.fullmatch(source.revision) else source.digest


class Inputs(NamedTuple):
    """All that a run depends on. A run is due when these differ from the last attempt's."""

    generation: int | None
    request: str
    revision: str
    digest: str

    @classmethod
    def of_stack(cls, stack: Stack, source: Source | None) -> "Inputs":
        if source is None:
            return cls(stack.generation, stack.request, "", "")
        digest = digest_that_counts(stack, source)
        return cls(stack.generation, stack.request, source.revision, digest)

    @classmethod
    def of_last(cls, last: LastUpdate) -> "Inputs":
        request, revision = last.reconcile_request or "", last.last_attempted_commit or ""
        return cls(last.generation, request, revision, last.digest or "")

    def has_other_files_than(self, before: "Inputs") -> bool:
        """An attempt that recorded no digest is taken to have had the same files."""
        return before.digest not in ("", self.digest)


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
    why_without_source: str = field(default="", compare=False)

    def as_update(self, pod_uid: str | None, started_at: float) -> CurrentUpdate:
        return CurrentUpdate(
            name=self.name,
            type=self.kind.name,
            generation=self.inputs.generation,
            reconcile_request=self.inputs.request or None,
            commit=self.inputs.revision,
            digest=self.inputs.digest or None,
            pod_uid=pod_uid,
            start_time=timestamp(started_at),
        )
