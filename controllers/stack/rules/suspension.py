"""What a suspended Stack reports. It starts no run, so it says what is being held back."""

from controllers.api.reasons import Reason
from controllers.api.stack import FAILED
from controllers.stack.model.decision import Decision, Goal, Progress
from controllers.stack.model.stack import Stack
from controllers.stack.rules.status.rejection import rejection_of


def holds_back(stack: Stack, goal: Goal, why_due: str | None) -> bool:
    """Tell whether the Stack is suspended, and would otherwise not be at rest."""
    return stack.spec.suspend and bool(_held_back(stack, goal, why_due))


def report(stack: Stack, goal: Goal, why_due: str | None) -> Decision:
    sentences = ["no run starts until `flumi resume`", *_held_back(stack, goal, why_due)]
    return Decision(Progress(Reason.SUSPENDED, ". ".join(sentences)))


def _held_back(stack: Stack, goal: Goal, why_due: str | None) -> list[str]:
    plan = stack.status.plan
    last = stack.status.last_update
    sentences = []
    if plan and not goal.inputs.difference(plan):
        sentences.append(f"Plan {plan.id} is kept")
    elif why_due and (rejected := rejection_of(stack.status, goal.kind, goal.inputs)):
        sentences.append(f"Plan {rejected.plan.id} is rejected")
    elif why_due:
        sentences.append(f"{goal.kind.noun} is due, because {why_due}")
    if last and last.state == FAILED:
        sentences.append(f"{last.name} failed: {last.message}")
    return sentences
