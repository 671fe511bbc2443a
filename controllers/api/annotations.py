"""The annotations with which people and commands ask things of a Stack."""

from typing import NamedTuple

from controllers.api.signatures import SignedRequest
from fileserver.programs import REQUESTED_AT
from kube.objects import Json, ObjectKey, epoch_of

REQUEST = "pulumi.com/reconciliation-request"
TAKE_OVER_FROM = "pulumi.com/take-over-from"
DESTROY_ANYWAY = "pulumi.com/destroy-anyway"
ADOPT_ANYWAY = "pulumi.com/adopt-anyway"
APPROVED_PLAN = "pulumi.com/approved-plan"
OVERRIDE = "override"
"""This word may follow the plan's id in that annotation. The plan then passes a closed window."""
EARLY = "early"
"""This word follows the id of a preview's plan, which is approved before its merge.

Any further words only make it a new request.
"""
REJECTED_PLAN = "pulumi.com/rejected-plan"
ROLLBACK = "pulumi.com/rollback"
"""Its subject is a commit's full hash, or END. Any further words only make it a new request."""
END = "end"
SIGNATURE_CHECK = "pulumi.com/signature-check"
"""The manager tries this in a dry run, to see whether a false name is refused."""
DRIFT_REQUEST = "pulumi.com/drift-request"
REFRESH_REQUEST = "pulumi.com/refresh-request"
CANCEL_RUN = "pulumi.com/cancel-run"
FORCE = "force"
"""This word may follow the run's name in that annotation."""
DEAD_LOCK = "pulumi.com/dead-lock"
HOLD = "pulumi.com/hold"
REPEAT_CREATES = "pulumi.com/repeat-creates"

_MAX_VALUE_LENGTH = 400


class Annotations(NamedTuple):
    """What a Stack's annotations ask for."""

    reconcile_request: str = ""
    """A new value asks for a run."""
    poll_request: str = ""
    """A new value asks for a poll of the git repository, and not for a run."""
    drift_request: str = ""
    """A new value asks for a drift check."""
    refresh_request: str = ""
    """A new value asks for a run that refreshes the state first."""
    approval: SignedRequest = SignedRequest()
    rejection: SignedRequest = SignedRequest()
    rollback: SignedRequest = SignedRequest()
    cancel_run: str = ""
    cancel_is_forced: bool = False
    dead_locks: tuple[str, ...] = ()
    """The locks whose holders a person has declared dead. See `Lock.declaration`."""
    repeat_creates: str = ""
    hold_id: str = ""
    hold_until: float = 0
    take_over_from: tuple[str, ...] = ()
    """The Stacks whose Pulumi stack this one may take, each as NAMESPACE/NAME."""
    destroy_anyway: bool = False
    adopt_anyway: bool = False

    @classmethod
    def from_metadata(cls, metadata: Json) -> "Annotations":
        annotations = metadata.get("annotations")
        if not annotations:
            return _NONE

        def given(name: str) -> str:
            return str(annotations.get(name, "").strip()[:_MAX_VALUE_LENGTH])

        cancel_run, _, how = given(CANCEL_RUN).partition(" ")
        hold_id, hold_until = _hold_in(given(HOLD))
        namespace = ObjectKey.of({"metadata": metadata}).namespace
        return cls(
            reconcile_request=annotations.get(REQUEST, ""),
            poll_request=given(REQUESTED_AT),
            drift_request=given(DRIFT_REQUEST),
            refresh_request=given(REFRESH_REQUEST),
            approval=SignedRequest.parse(annotations.get(APPROVED_PLAN, "")),
            rejection=SignedRequest.parse(annotations.get(REJECTED_PLAN, "")),
            rollback=SignedRequest.parse(annotations.get(ROLLBACK, "")),
            cancel_run=cancel_run,
            cancel_is_forced=how == FORCE,
            dead_locks=tuple(filter(None, given(DEAD_LOCK).split("; "))),
            repeat_creates=given(REPEAT_CREATES),
            hold_id=hold_id,
            hold_until=hold_until,
            take_over_from=_stacks_in(annotations.get(TAKE_OVER_FROM, ""), namespace),
            destroy_anyway=annotations.get(DESTROY_ANYWAY) == "true",
            adopt_anyway=annotations.get(ADOPT_ANYWAY) == "true",
        )

    @property
    def approved_plan(self) -> str:
        """The id in the annotation, unless that is an early approval."""
        return "" if self.early_plan else self.approval.subject.partition(" ")[0]

    @property
    def early_plan(self) -> str:
        plan_id, *words = self.approval.subject.split(" ")
        return plan_id if words[:1] == [EARLY] else ""

    @property
    def rollback_target(self) -> str:
        """The first word of the request for a rollback: a commit, END or nothing."""
        return self.rollback.subject.partition(" ")[0].lower()

    def overrides_windows_for(self, plan_id: str) -> bool:
        return self.approval.subject == f"{plan_id} {OVERRIDE}"

    @property
    def requests_with_names(self) -> list[SignedRequest]:
        return [each for each in (self.approval, self.rejection, self.rollback) if each.name]

    def asks_for_hold(self, now: float) -> bool:
        return now < self.hold_until


_NONE = Annotations()


def annotate_command(stack: ObjectKey, name: str, value: str) -> str:
    """Return the words that tell a person how to set the annotation."""
    kubectl = f"kubectl -n {stack.namespace} annotate --overwrite"
    return f"run `{kubectl} stack {stack.name} {name}={value}`"


def _hold_in(value: str) -> tuple[str, float]:
    """Read "ID until TIME". A value without a valid time asks for no hold."""
    hold_id, _, until = value.partition(" until ")
    try:
        return hold_id, epoch_of(until)
    except (ValueError, OverflowError):
        return "", 0


def _stacks_in(value: str, namespace: str) -> tuple[str, ...]:
    """Read a list of Stacks. A name without a namespace is in that one."""
    names = value.replace(",", " ").split()
    return tuple(name if "/" in name else f"{namespace}/{name}" for name in names)
