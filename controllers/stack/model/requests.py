"""What a run depends on, and the request that describes one run."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from controllers.api.plans import Plan
from controllers.api.stack import CurrentUpdate, LastUpdate, ProjectInfo
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.kinds import PREVIEW, UP, RunKind
from controllers.stack.model.origin import Origin
from controllers.stack.model.source import Source
from controllers.stack.model.stack import Stack
from kube.objects import timestamp

_MAX_CAUSE_LENGTH = 500
_PROGRAM_REVISION = re.compile(r"\d+@sha256:[0-9a-f]{64}")


def digest_that_counts(stack: Stack, source: Source) -> str:
    """Return the artifact's digest, or "" if its revision already identifies its files.

    A GitRepository's `include` changes the files but not the revision. A Program's revision has a
    hash of the files, while its digest also depends on the zlib that compressed them.
    """
    may_be_program = stack.source and stack.source.kind.kind in ("Program", "ExternalArtifact")
    return "" if may_be_program and _PROGRAM_REVISION.fullmatch(source.revision) else source.digest


def run_name(kind: RunKind, random: float) -> str:
    return f"{kind.name}-{int(random * 16**12):012x}"


class Inputs(NamedTuple):
    """All that a run depends on. A run is due when these differ from the last attempt's."""

    generation: int | None
    request: str
    revision: str
    digest: str
    outputs: str = ""
    """A hash of the outputs that the Stack takes from other Stacks."""
    watched: tuple[str, ...] = ()
    """The versions of its watched Secrets and ConfigMaps."""

    @classmethod
    def of_last(cls, last: LastUpdate) -> "Inputs":
        if last.seen_commit:
            return cls._recorded(last, last.seen_commit, last.seen_digest)
        return cls._recorded(last, last.commit, last.digest)

    @classmethod
    def of_plan(cls, plan: Plan) -> "Inputs":
        return cls._recorded(plan, plan.commit, plan.digest)

    @classmethod
    def _recorded(
        cls, run: LastUpdate | Plan, revision: str | None, digest: str | None
    ) -> "Inputs":
        others = run.outputs_digest or "", run.watched or ()
        return cls(
            run.generation, run.reconcile_request or "", revision or "", digest or "", *others
        )

    def has_other_files_than(self, before: "Inputs") -> bool:
        """An attempt that recorded no digest is taken to have had the same files."""
        return before.digest not in ("", self.digest)


@dataclass(frozen=True, slots=True)
class RunRequest:
    """A run that is due. Two requests are equal if they ask for the same work."""

    kind: RunKind
    inputs: Inputs
    source: Source | ProjectInfo
    """The version of the project to run, or the empty project that a destroy uses in its place."""
    spec: StackSpec = field(compare=False, repr=False)
    name: str = field(compare=False)
    why: str = field(compare=False)
    why_without_source: str = field(default="", compare=False)
    origin: Origin = field(default=Origin(), compare=False, repr=False)
    plan: Plan | None = None
    """The plan that the run is held to."""
    corrects_drift: bool = False
    order: str = ""
    """The drift request that a check answers, or the id of a hold."""

    @property
    def refreshes(self) -> bool:
        given = self.spec.run_options.refresh
        return self.corrects_drift or bool(self.spec.refresh if given is None else given)

    @property
    def runs_program(self) -> bool:
        """An update and a preview always do. A destroy and a drift check do only if asked."""
        is_asked = self.spec.always_runs_program and bool(self.kind.operation)
        return self.kind.intent in (UP, PREVIEW) or is_asked

    def as_update(self, pod_uid: str | None, started_at: float) -> CurrentUpdate:
        return CurrentUpdate(
            name=self.name,
            type=self.kind.name,
            generation=self.inputs.generation,
            reconcile_request=self.inputs.request or None,
            commit=self.inputs.revision,
            digest=self.inputs.digest or None,
            origin_revision=self.source.origin_revision
            if isinstance(self.source, Source)
            else None,
            outputs_digest=self.inputs.outputs or None,
            watched=self.inputs.watched or None,
            pod_uid=pod_uid,
            start_time=timestamp(started_at),
            cause=self.why[:_MAX_CAUSE_LENGTH],
            plan=self.plan.id if self.plan else None,
            approval=self.plan.id if self.plan and self.plan.needs_approval else None,
            refresh=(self.kind.deploys and self.refreshes) or None,
            drift_request=self.order or None,
        )
