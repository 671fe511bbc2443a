"""Approves a plan, asks for a drift check or cancels a run, each with an annotation."""

from collections.abc import Mapping

from controllers.api.annotations import APPROVED_PLAN, CANCEL_RUN, DRIFT_REQUEST, FORCE
from flumi.cluster.outcome import annotation_of, status_part, wait_until
from flumi.cluster.requests import annotate, new_request
from flumi.cluster.selection import display_name
from flumi.errors import FlumiError
from flumi.text import one_line, state_of
from kube.client import Client
from kube.objects import Json


async def approve(client: Client, stack: Json, plan_id: str) -> Json:
    if (waiting := status_part(stack, "plan").get("id")) != plan_id:
        instead = f"its plan is now {waiting}: read it with `flumi plan`"
        why = instead if waiting else f"its status says: {state_of(stack).message}"
        raise FlumiError(one_line(f"{display_name(stack)} has no plan {plan_id}; {why}"))
    return await annotate(client, stack, {APPROVED_PLAN: plan_id})


async def check_for_drift(client: Client, stack: Json, annotations: Mapping[str, str] = {}) -> Json:
    """Return the Stack once the check has ended, even if it has failed."""

    def is_checked(latest: Json) -> bool:
        asked = annotation_of(latest, DRIFT_REQUEST)
        if asked and status_part(latest, "drift").get("request") == asked:
            return True
        _require_checkable(latest)
        return False

    _require_checkable(stack)
    stack = await annotate(client, stack, {**annotations, DRIFT_REQUEST: new_request()})
    return await wait_until(client, stack, is_checked)


def _require_checkable(stack: Json) -> None:
    state, name = state_of(stack), display_name(stack)
    if stack["spec"].get("preview"):
        raise FlumiError(f"{name} only previews, so it has deployed nothing that could drift")
    if state.name not in ("Ready", "Reconciling", "Pending"):
        why = f"{state.name}: {one_line(state.message)}"
        raise FlumiError(f"only a Stack that is ready can be checked, and {name} is {why}")


async def cancel(client: Client, stack: Json, *, force: bool) -> tuple[Json, str]:
    """Return the Stack, and the name of the run that is being interrupted."""
    if not (run := status_part(stack, "currentUpdate").get("name")):
        raise FlumiError(
            f"Pulumi is not running for {display_name(stack)}. To keep the next run from starting,"
            " use `flumi suspend`"
        )
    return await annotate(client, stack, {CANCEL_RUN: f"{run} {FORCE}" if force else run}), run


async def wait_for_end(client: Client, stack: Json, run: str) -> str:
    """Return words for how the run ended."""
    stack = await wait_until(
        client, stack, lambda latest: status_part(latest, "currentUpdate").get("name") != run
    )
    last = status_part(stack, "lastUpdate")
    if last.get("name") != run:
        return f"{run} has ended"
    if last.get("state") == "succeeded":
        return f"{run} had succeeded before it could be interrupted"
    sentences = [f"{run}: {one_line(last.get('message', ''))}"]
    if pending := stack["status"].get("pendingOperations"):
        sentences.append(f"These are unfinished: {one_line('; '.join(pending))}")
    elif stack["status"].get("pendingOperationsUnknown"):
        sentences.append("status.pendingOperations will list what it has left unfinished")
    return ". ".join((*sentences, "`flumi reconcile` starts the next run"))
