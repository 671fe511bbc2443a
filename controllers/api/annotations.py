"""The annotations with which people and commands ask things of a Stack."""

from typing import NamedTuple

from fileserver.programs import REQUESTED_AT
from kube.objects import Json, epoch_of

REQUEST = "pulumi.com/reconciliation-request"
TAKE_OVER_FROM = "pulumi.com/take-over-from"
DESTROY_ANYWAY = "pulumi.com/destroy-anyway"
APPROVED_PLAN = "pulumi.com/approved-plan"
DRIFT_REQUEST = "pulumi.com/drift-request"
CANCEL_RUN = "pulumi.com/cancel-run"
FORCE = "force"
"""This word may follow the run's name in that annotation."""
DEAD_LOCK = "pulumi.com/dead-lock"
HOLD = "pulumi.com/hold"
REPEAT_CREATES = "pulumi.com/repeat-creates"
_MAX_ORDER_LENGTH = 400


class Orders(NamedTuple):
    """What people have asked for with annotations, other than a run."""

    approved_plan: str = ""
    drift_request: str = ""
    cancel_run: str = ""
    cancel_is_forced: bool = False
    dead_lock: str = ""
    """Locks whose holders are dead, each as "HOST (pid N) at TIME", with "; " between them."""
    poll_request: str = ""
    """A new value asks for a poll of the git repository, and not for a run."""
    repeat_creates: str = ""
    hold_id: str = ""
    hold_until: float = 0

    @classmethod
    def from_annotations(cls, annotations: Json) -> "Orders":
        def given(name: str) -> str:
            return str(annotations.get(name, "").strip()[:_MAX_ORDER_LENGTH])

        cancel_run, _, how = given(CANCEL_RUN).partition(" ")
        orders = cls(
            approved_plan=given(APPROVED_PLAN),
            drift_request=given(DRIFT_REQUEST),
            cancel_run=cancel_run,
            cancel_is_forced=how == FORCE,
            dead_lock=given(DEAD_LOCK),
            poll_request=given(REQUESTED_AT),
            repeat_creates=given(REPEAT_CREATES),
        )
        hold_id, _, until = given(HOLD).partition(" until ")
        try:
            return orders._replace(hold_id=hold_id, hold_until=epoch_of(until))
        except (ValueError, OverflowError):
            return orders
