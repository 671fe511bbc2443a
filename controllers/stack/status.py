"""The rules of a Stack's status: when a run is due, how one is recorded, what conditions follow."""

from controllers.api.stack_spec import StackSpec
from controllers.stack.outcomes import Failed, Outcome, Stalled, Suspended, Waiting
from controllers.stack.record import Stack
from controllers.stack.run.outputs import TOO_LARGE
from kube.backoff import backoff
from kube.conditions import READY, RECONCILING, STALLED, Finding
from kube.objects import Json, epoch_of, timestamp

HISTORY_LENGTH = 10
MAX_MESSAGE_LENGTH = 4000

_FIRST_RETRY_SECONDS = 5
_LONGEST_RETRY_SECONDS = 86_400
_SHORTEST_RESYNC_SECONDS = 60
_FAILURES_BEFORE_STALL = 4
_DEAD_HOLDERS_KEPT = 20
# Only an edit, a new revision or a request can change these.
_NEVER_RETRIED = {"IdentityChanged", "EphemeralBackend", "EmptyProgram"}
# These end when something outside does, so they are retried often.
_WAITING_FOR_OTHERS = {"UpdateConflict": 60, "IdentityConflict": 300}
_STALL_AT_ONCE = {
    *_NEVER_RETRIED,
    *_WAITING_FOR_OTHERS,
    *("WorkspaceFailed", "PulumiVersionTooLow", "StackNotFound", "OutputsNotWritten"),
}


def why_run(stack: Stack, spec: StackSpec, last: Json, revision: str, now: float) -> str | None:
    if not last:
        return "the Stack is new"
    if last.get("generation") != stack.generation:
        return "the Stack was deleted" if stack.deleted_at else "the Stack was edited"
    if last.get("reconcileRequest", "") != stack.request:
        return "a reconciliation was requested"
    if last.get("lastAttemptedCommit", "") != revision:
        return f"the source is at {revision}"
    due = next_run_time(spec, last)
    if due is not None and due <= now:
        return "the last attempt failed" if last.get("state") == "failed" else "a resync is due"
    return None


def next_run_time(spec: StackSpec, last: Json) -> float | None:
    if last.get("state") == "failed":
        return (
            None if last.get("reason") in _NEVER_RETRIED else epoch_of(last.get("nextAttemptTime"))
        )
    if spec.continue_resync_on_commit_match:
        period = max(_SHORTEST_RESYNC_SECONDS, spec.resync_frequency_seconds or 0)
        return epoch_of(last.get("lastResyncTime")) + period
    return None


def note_dead_holders(status: Json, *holders: str) -> None:
    """The earlier ones stay, since a run may die before it has removed the lock of another."""
    known = [*status.get("deadLockHolder", "").splitlines(), *holders]
    if kept := list(dict.fromkeys(filter(None, known)))[-_DEAD_HOLDERS_KEPT:]:
        status["deadLockHolder"] = "\n".join(kept)


def record_attempt(
    status: Json, attempt: Json, failure: Failed | None, longest_wait: int | None, now: float
) -> None:
    """Moves an attempt, in the form of currentUpdate, into lastUpdate and the history."""
    previous, commit = status.get("lastUpdate", {}), attempt.get("commit", "")
    same = ("name", "type", "generation", "reconcileRequest", "podUid")
    last = {field: attempt[field] for field in same if attempt.get(field)} | {
        "state": "failed" if failure else "succeeded",
        "lastAttemptedCommit": commit,
        "lastSuccessfulCommit": previous.get("lastSuccessfulCommit", "") if failure else commit,
        "lastResyncTime": timestamp(now),
        "failures": 0,
    }
    if failure:
        goal = ("generation", "reconcileRequest", "lastAttemptedCommit")
        again = all(previous.get(field) == last.get(field) for field in goal)
        failures = previous.get("failures", 0) + 1 if again else 1
        message = failure.message[:MAX_MESSAGE_LENGTH]
        last |= {"failures": failures, "reason": failure.reason, "message": message}
        if failure.reason not in _NEVER_RETRIED:
            longest = longest_wait if longest_wait and longest_wait > 0 else _LONGEST_RETRY_SECONDS
            longest = min(longest, _WAITING_FOR_OTHERS.get(failure.reason, longest))
            # Rounded up, since a timestamp has whole seconds.
            wait = backoff(failures, _FIRST_RETRY_SECONDS, longest)
            last["nextAttemptTime"] = timestamp(now + wait + 1)
    past: Json = {
        field: attempt[field]
        for field in ("name", "type", "commit", "startTime")
        if field in attempt
    }
    past |= {"state": last["state"], "endTime": timestamp(now)}
    status["history"] = [past, *status.get("history", ())][:HISTORY_LENGTH]
    status["lastUpdate"] = last
    status.pop("currentUpdate", None)


def outcome_of(last: Json, recheck: float | None) -> Outcome | None:
    """How things stand while no run is due."""
    if last.get("state") != "failed":
        return None
    reason, message = last.get("reason", "UpdateFailed"), last.get("message", "")
    if "nextAttemptTime" in last:
        message += f" (failure {last['failures']}; next attempt at {last['nextAttemptTime']})"
    if reason in _STALL_AT_ONCE:
        return Stalled(reason, message, recheck=recheck)
    if last.get("failures", 0) >= _FAILURES_BEFORE_STALL:
        return Stalled("UpdateFailed", message, recheck=recheck)
    retrying = "PreviewFailed" if last.get("type") == "preview" else "RetryingAfterFailure"
    return Waiting(retrying, message, recheck=recheck)


def findings_for(status: Json, outcome: Outcome | None) -> list[Finding]:
    if outcome is None:
        return [Finding(READY, True, "ProcessingCompleted", _success_message(status))]
    message = outcome.message[: MAX_MESSAGE_LENGTH + 100]
    if isinstance(outcome, Suspended):
        return [Finding(READY, False, outcome.reason, message)]
    stalled = isinstance(outcome, Stalled)
    return [
        Finding(READY, False, "NotReadyStalled" if stalled else "NotReadyInProgress", message),
        Finding(STALLED if stalled else RECONCILING, True, outcome.reason, message),
    ]


def _success_message(status: Json) -> str:
    last = status["lastUpdate"]
    done = "previewed" if last.get("type") == "preview" else "deployed"
    notes = [f"{done} revision {last.get('lastSuccessfulCommit')}"]
    if large := [key for key, value in status.get("outputs", {}).items() if value == TOO_LARGE]:
        notes.append(f"outputs too large for the status: {', '.join(sorted(large)[:5])}")
    if pending := status.get("pendingOperations"):
        notes.append(
            f"{len(pending)} pending operations need checking: see status.pendingOperations"
        )
    return "; ".join(notes)
