"""What a suspended Stack reports. It starts no run, so it says what is being held back."""

from controllers.api.reasons import Reason
from controllers.api.stack import FAILED
from controllers.stack.model.decision import Decision, Progress
from controllers.stack.model.kinds import RunKind
from controllers.stack.model.requests import Inputs
from controllers.stack.model.stack import Stack


def hold_back(stack: Stack, kind: RunKind, inputs: Inputs, why_due: str | None) -> Decision | None:
    """Return None if the Stack is not suspended, or would be at rest anyway."""
    if not stack.policy.suspend:
        return None
    last, plan = stack.status.last_update, stack.status.plan
    facts = []
    if plan and Inputs.of_plan(plan) == inputs:
        facts.append(f"Plan {plan.id} is kept")
    elif why_due:
        facts.append(f"{kind.noun} is due, because {why_due}")
    if last and last.state == FAILED:
        facts.append(f"{last.name} failed: {last.message}")
    if not facts:
        return None
    message = ". ".join(("no run starts until `flumi resume`", *facts))
    return Decision(Progress(Reason.SUSPENDED, message))
