"""The actions that start and end a rollback."""

from controllers.api.annotations import ROLLBACK
from controllers.api.stack import SUCCEEDED
from flumi.cluster import rollback
from flumi.cluster.objects import StoredStack
from flumi.cluster.records import RecordedRun
from flumi.cluster.run_listing import list_own_runs_briefly
from flumi.cluster.watching import within
from flumi.errors import FlumiError
from flumi.web.actions.action import ANSWER_SECONDS, Action, Order, Question


def actions_for(stack: StoredStack) -> list[Action]:
    if rollback.has_proposal(stack):
        return [WithdrawRollback()]
    return [RollBack(), EndRollback()] if stack.status.rollback else [RollBack()]


class RollBack(Action):
    name = "rollback"
    label = "Roll back"
    decision = ROLLBACK

    async def check(self, order: Order) -> None:
        rollback.require_rollback_possible(order.stack)
        if not await _earlier_deployments(order):
            raise FlumiError(f"no recorded update of {order.stack} has deployed another commit")

    async def question(self, order: Order) -> Question:
        sentences = [
            f"This plans {order.stack} at an earlier commit. Nothing changes until that plan is"
            " approved.",
            "The Stack then stays there until a newer commit arrives. A rollback is a new update,"
            " so it brings back no data.",
        ]
        return Question(sentences, choices=await _earlier_deployments(order))

    async def perform(self, order: Order) -> str:
        client = order.client
        commit = await rollback.commit_to_roll_back_to(client, order.stack, order.subject)
        async with (
            rollback.proposed_rollback(client, order.stack, commit, order.comment) as proposed,
            within(ANSWER_SECONDS, proposed, leaves_request=False),
        ):
            await rollback.wait_until_proposed(client, proposed)
        return f"The rollback to {commit[:12]} is being planned. Its plan will need approval."


class WithdrawRollback(Action):
    name = "withdraw-rollback"
    label = "Withdraw the rollback"

    def subject_in(self, stack: StoredStack) -> str:
        return stack.annotations.rollback.subject if rollback.has_proposal(stack) else ""

    async def check(self, order: Order) -> None:
        if not self.is_still_about(order):
            raise FlumiError("that rollback has started, or has been withdrawn or replaced")

    async def perform(self, order: Order) -> str:
        await rollback.withdraw_proposal(order.client, order.stack)
        return "The rollback is withdrawn."


class EndRollback(Action):
    name = "end-rollback"
    label = "End the rollback"
    decision = ROLLBACK

    def subject_in(self, stack: StoredStack) -> str:
        in_effect = stack.status.rollback
        return in_effect.request if in_effect and not rollback.has_proposal(stack) else ""

    async def check(self, order: Order) -> None:
        if not self.is_still_about(order):
            raise FlumiError("that rollback is over, or another one has been proposed since")

    async def question(self, order: Order) -> Question:
        in_effect = order.stack.status.rollback
        assert in_effect  # The check has passed.
        undone = f"The rollback has undone {in_effect.instead_of[:12]}."
        return Question([f"This deploys the newest commit of {order.stack} again.", undone])

    async def perform(self, order: Order) -> str:
        await rollback.end_rollback(order.client, order.stack, order.comment)
        return "The end of the rollback is requested."


async def _earlier_deployments(order: Order) -> list[RecordedRun]:
    """Return the newest update of each commit but the one that is deployed."""
    last = order.stack.status.last_update
    deployed = last.last_successful_commit if last and last.state == SUCCEEDED else None
    updates: dict[str | None, RecordedRun] = {}
    for run in await list_own_runs_briefly(order.client, order.stack):
        if run.has_deployed and run.record.commit not in (None, deployed):
            updates.setdefault(run.record.commit, run)
    return list(updates.values())
