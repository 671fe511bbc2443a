"""The kinds of run, and how the rules treat each. A new kind is a new row."""

from typing import NamedTuple

from controllers.api.reasons import EventReason, Reason


class RunKind(NamedTuple):
    name: str
    """The value of `type` in the status."""
    noun: str
    past_tense: str
    changes_state: bool
    """The run makes the Stack the owner of its Pulumi stack, and its outputs are recorded."""
    deploys: bool
    """The run creates resources. It meets any prerequisite, and writes the outputs Secret."""
    tears_down: bool
    """The run removes every resource, or plans to. It takes no targets, and creates no stack."""
    reason_while_retrying: Reason
    event_on_success: EventReason | None
    operation: str
    """The agent's name for the run."""
    plans: "RunKind | None" = None
    """The kind of run that this one is the plan of."""
    is_check: bool = False
    """A success changes neither lastUpdate nor the history."""

    @property
    def intent(self) -> "RunKind":
        """A plan has to pass every check that the planned run has to."""
        return self.plans or self

    @property
    def takes_lock(self) -> bool:
        """Pulumi locks the stack even to preview a refresh or a destroy."""
        return self.operation != "preview"


UP = RunKind(
    name="up",
    operation="up",
    noun="An update",
    past_tense="deployed",
    changes_state=True,
    deploys=True,
    tears_down=False,
    reason_while_retrying=Reason.RETRYING_AFTER_FAILURE,
    event_on_success=EventReason.CREATED,
)
PREVIEW = RunKind(
    name="preview",
    operation="preview",
    noun="A preview",
    past_tense="previewed",
    changes_state=False,
    deploys=False,
    tears_down=False,
    reason_while_retrying=Reason.PREVIEW_FAILED,
    event_on_success=EventReason.CREATED,
)
DESTROY = RunKind(
    name="destroy",
    operation="destroy",
    noun="A destroy",
    past_tense="destroyed",
    changes_state=True,
    deploys=False,
    tears_down=True,
    reason_while_retrying=Reason.RETRYING_AFTER_FAILURE,
    event_on_success=EventReason.DESTROYED,
)

PLAN = RunKind(
    name="plan",
    operation="preview",
    noun="A plan",
    past_tense="planned",
    changes_state=False,
    deploys=False,
    tears_down=False,
    reason_while_retrying=Reason.RETRYING_AFTER_FAILURE,
    event_on_success=None,
    plans=UP,
    is_check=True,
)
PLAN_DESTROY = PLAN._replace(
    name="plan-destroy", operation="preview_destroy", tears_down=True, plans=DESTROY
)
DRIFT = PLAN._replace(
    name="drift",
    operation="preview_refresh",
    noun="A drift check",
    past_tense="checked",
    plans=None,
)
HOLD = DRIFT._replace(name="hold", operation="", noun="A hold", past_tense="held")
"""This prepares the pod as for a run, and then leaves it to `flumi pulumi`."""

READ_STATE = HOLD._replace(name="read-state", noun="A read of the state", past_tense="read")
"""This only selects the Pulumi stack, which shows the operations that a lost run has left."""

KINDS = (UP, PREVIEW, DESTROY, PLAN, PLAN_DESTROY, DRIFT)
_BY_NAME: dict[str | None, RunKind] = {kind.name: kind for kind in KINDS}


def kind_named(name: str | None) -> RunKind:
    """Another operator's status may name no kind, or one that flumi lacks. That is an update."""
    return _BY_NAME.get(name, UP)
