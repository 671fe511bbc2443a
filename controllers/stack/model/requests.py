"""Why a Stack wants a workspace: for a run, for a hold, or to read the state."""

from dataclasses import dataclass, field
from typing import NamedTuple

from controllers.api.inputs import Inputs
from controllers.api.plans import Plan
from controllers.api.signatures import Signature
from controllers.api.stack import CurrentUpdate
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.kinds import RunKind
from controllers.stack.model.origin import Origin
from controllers.stack.model.source import EmptyProject, Source
from kube.objects import timestamp

_MAX_CAUSE_LENGTH = 500


def random_name(prefix: str, random: float) -> str:
    return f"{prefix}-{int(random * 16**12):012x}"


class Needs(NamedTuple):
    """What the work asks of its workspace. With the defaults, it only looks at the state."""

    runs_program: bool = False
    """The project must have all of its files."""
    needs_ownership: bool = False
    """No other Stack may own the Pulumi stack."""
    claims_stack: bool = False
    """The Stack becomes the owner of the Pulumi stack."""
    tears_down: bool = False
    """The source and the Secrets may be gone, so the pod of the last update is worth keeping."""
    is_background: bool = False
    """The work gets a pod only when nothing else waits for one."""
    stops_when_suspended: bool = False
    follows_run: str | None = None
    """If the pod was last used for the run of this name, it is kept."""


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkspaceRequest:
    """A workspace to get ready. Two requests are equal if they ask for the same work."""

    inputs: Inputs
    source: Source | EmptyProject
    """The version of the project to load, or the empty project that is used in its place."""
    origin: Origin = field(compare=False, repr=False)
    spec: StackSpec = field(compare=False, repr=False)
    """The fields that the pod and the agent get, with the outputs of other Stacks filled in."""
    name: str = field(compare=False)
    """A word for the work, a dash and a suffix."""
    why: str = field(compare=False)
    why_without_source: str = field(default="", compare=False)

    @property
    def needs(self) -> Needs:
        return Needs()

    @property
    def purpose(self) -> str:
        """The words that follow "preparing to"."""
        return "run"

    @property
    def name_suffix(self) -> str:
        return self.name.rpartition("-")[2]


@dataclass(frozen=True, slots=True, kw_only=True)
class HoldRequest(WorkspaceRequest):
    """A workspace for `flumi pulumi`."""

    hold_id: str


@dataclass(frozen=True, slots=True, kw_only=True)
class StateReadRequest(WorkspaceRequest):
    """A workspace that is used only to select the Pulumi stack, which reads its state."""

    @property
    def purpose(self) -> str:
        return "read the state"


@dataclass(frozen=True, slots=True, kw_only=True)
class RunRequest(WorkspaceRequest):
    """A workspace, and the run to start in it."""

    kind: RunKind
    plan: Plan | None = None
    """The plan that the run follows."""
    approval: str = "Never"
    """Which plans need approval, as in spec.approval. With Never, Pulumi is not held to one."""
    is_approved: bool = False
    """A person has approved the plan, whether or not it needs that."""
    approved_by: Signature | None = None
    rolled_back_by: Signature | None = None
    overridden_window: str = ""
    corrects_drift: bool = False
    drift_request: str = ""
    """The request that a drift check answers."""

    @property
    def needs(self) -> Needs:
        kind = self.kind
        return Needs(
            runs_program=kind.needs_program or self.spec.always_runs_program,
            needs_ownership=kind.planned_or_self.changes_state,
            claims_stack=kind.changes_state,
            tears_down=kind.tears_down,
            is_background=kind.is_background,
            stops_when_suspended=True,
            follows_run=self.plan.run if self.plan else None,
        )

    @property
    def binding_plan_id(self) -> str:
        is_bound = self.is_approved or self.approval != "Never"
        return self.plan.id if self.plan and is_bound else ""

    @property
    def refreshes(self) -> bool:
        override = self.spec.run_options.refresh
        return self.corrects_drift or bool(self.spec.refresh if override is None else override)

    def as_attempt(self, pod_uid: str | None, started_at: float) -> CurrentUpdate:
        source = self.source
        plan = self.plan
        return CurrentUpdate(
            **self.inputs.input_fields(),
            name=self.name,
            type=self.kind.name,
            origin_revision=source.origin_revision if isinstance(source, Source) else None,
            pod_uid=pod_uid,
            start_time=timestamp(started_at),
            cause=self.why[:_MAX_CAUSE_LENGTH],
            plan=plan.id if plan else None,
            approval=plan.id if plan and self.is_approved else None,
            approved_by=self.approved_by,
            rolled_back_by=self.rolled_back_by,
            overridden_window=self.overridden_window or None,
            refresh=(self.kind.deploys and self.refreshes) or None,
            drift_request=self.drift_request or None,
        )
