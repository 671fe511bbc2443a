"""Puts the client's reports of progress into words."""

from typing import assert_never

from flumi.cluster import progress
from flumi.cluster.progress import Awaited, ProgressNote
from flumi.text import one_line

_AWAITED = {
    Awaited.REVISION: "revision {name}",
    Awaited.GIT_POLL: "a poll of the repository",
    Awaited.FLUX_POLL: "Flux to poll {name}",
    Awaited.PUBLICATION: "the edit of {name} to be published",
    Awaited.API_SERVER: "the API server",
}


def progress_line(note: ProgressNote) -> str:
    match note:
        case progress.StatusChanged(obj, message):
            return f"{obj}: {one_line(message)}"
        case progress.Lagging(obj, lag):
            awaited = _AWAITED[lag.awaited].format(name=lag.name)
            return f"{obj}: waiting for {one_line(awaited)}"
        case progress.NotSeenByManager(obj):
            return f"{obj}: no manager has seen it yet; is one running that watches this namespace?"
        case progress.WaitingForPod(stack):
            return f"waiting for a workspace pod of {stack}"
        case progress.PulumiNotStarted(stack):
            return f"Pulumi has not started: {one_line(stack.summary.message)}"
        case progress.StackDeleted(stack):
            return f"{stack} was deleted"
        case progress.CheckingForLock():
            return (
                "The last drift check has failed."
                " Checking again, to see whether it has left a lock."
            )
        case progress.InterruptingPulumi():
            return "Interrupting Pulumi, and waiting until it has stopped."
        case progress.LeftoverDeleted(obj):
            return f"deleted {obj}, which an earlier check left"
        case progress.DownloadWarning(message):
            return message
        case progress.ConnectionLost(message):
            return f"trying again: {one_line(message)}"
    assert_never(note)
