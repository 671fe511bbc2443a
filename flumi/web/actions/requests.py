"""The actions that start, hold and interrupt runs."""

from flumi.cluster.cancellation import cancel_run
from flumi.cluster.drift import request_drift_check, require_checkable
from flumi.cluster.objects import StoredStack
from flumi.cluster.requests import request_reconciliation, require_not_suspended, set_suspended
from flumi.errors import FlumiError
from flumi.web.actions.action import Action, Order, Question

_APPROVAL_APPLIES = "A plan is shown first only if the Stack's approval rule or a window holds it."


class Reconcile(Action):
    name = "reconcile"
    label = "Reconcile"

    async def check(self, order: Order) -> None:
        require_not_suspended(order.stack)

    async def question(self, order: Order) -> Question:
        effect = f"This runs {order.stack} now. {_what_a_run_does(order)}"
        option = "Read the real resources first, so that this run repairs drift"
        return Question([effect, _APPROVAL_APPLIES], option=option)

    async def perform(self, order: Order) -> str:
        await request_reconciliation(order.client, order.stack, refresh=order.has_option)
        return "A run is requested."


class CheckDrift(Action):
    name = "drift"
    label = "Check drift"

    async def check(self, order: Order) -> None:
        require_checkable(order.stack)

    async def question(self, order: Order) -> Question | None:
        if not order.stack.spec.corrects_drift:
            return None
        effect = (
            f"{order.stack} corrects drift. So if this check finds any, an update undoes the"
            " changes that were made outside Pulumi."
        )
        return Question([effect, _APPROVAL_APPLIES])

    async def perform(self, order: Order) -> str:
        await request_drift_check(order.client, order.stack)
        return "A drift check is requested."


class Suspend(Action):
    name = "suspend"
    label = "Suspend"

    async def perform(self, order: Order) -> str:
        await set_suspended(order.client, order.stack, True)
        return "The Stack is suspended. A run in progress continues until it ends."


class Resume(Action):
    name = "resume"
    label = "Resume"

    async def question(self, order: Order) -> Question:
        effect = f"This starts any run of {order.stack} that is due. {_what_a_run_does(order)}"
        return Question([effect, _APPROVAL_APPLIES])

    async def perform(self, order: Order) -> str:
        await set_suspended(order.client, order.stack, False)
        return "The Stack is resumed."


class Cancel(Action):
    name = "cancel"
    label = "Cancel the run"

    def subject_in(self, stack: StoredStack) -> str:
        return stack.current_run

    async def check(self, order: Order) -> None:
        if not self.is_still_about(order):
            raise FlumiError(f"the run {order.subject} is no longer in progress")

    async def question(self, order: Order) -> Question:
        sentences = [
            f"This interrupts the run {order.subject} of {order.stack}.",
            "Pulumi finishes the steps that it has begun, and saves its state. So a change may be"
            " left half done.",
        ]
        option = "Kill Pulumi at once. Resources that it is creating may be missing from the state"
        return Question(sentences, option=option)

    async def perform(self, order: Order) -> str:
        run = await cancel_run(order.client, order.stack, force=order.has_option)
        return f"The run {run} is being {'killed' if order.has_option else 'interrupted'}."


def _what_a_run_does(order: Order) -> str:
    if order.stack.is_being_deleted:
        return "The Stack is being deleted, so that may destroy all of its resources."
    if order.stack.spec.preview:
        return "The Stack only previews, so no resource changes."
    return "Pulumi creates, changes and deletes resources to match the program."
