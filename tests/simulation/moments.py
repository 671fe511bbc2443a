"""The moments that a move may wait for."""

RUN_START = "the start of a run"
RUN_END = "the end of a run"
PLAN_WAITS = "a plan has begun to wait"
PLANNING_AGAIN = "a Stack with a plan has begun to make another"
WINDOW_WAITS = "a plan has begun to wait for a window"
READY = "a Stack has become Ready"
REJECTED = "a Stack has become Rejected"
FAILURE = "an attempt has failed"
ROUND = "a round"
STALL = "a Stack has stalled"
PREVIEW_RUNS = "the start of a preview's plan"
PREVIEWED = "a Stack's previews have their results"
APPROVAL_STORED = "a status has taken the approvals in"

MOMENTS_IN_A_STATUS = {
    PLAN_WAITS: lambda status: status.state == "AwaitingApproval",
    PLANNING_AGAIN: lambda status: status.plan and status.state in ("Waiting", "Running"),
    WINDOW_WAITS: lambda status: status.state == "AwaitingWindow",
    READY: lambda status: status.state == "Ready",
    REJECTED: lambda status: status.state == "Rejected",
    FAILURE: lambda status: status.state == "Failed",
    ROUND: lambda status: status.rounds,
    STALL: lambda status: status.state == "Stalled",
}


def _runs_preview(world, stack):
    runs = world.judge.previews.runs.values()
    return any(run.is_alive and run.stack_uid == stack.uid for run in runs)


def _is_previewed(world, stack):
    return all(preview.has_result for preview in world.previews.of(stack.key))


def _has_stored_approvals(world, stack):
    stored = {each.plan for each in stack.status.early_approvals or () if not each.withdrawn}
    return stored == world.judge.approvals.early_of(stack).keys()


MOMENTS_OF_PREVIEWS = {
    PREVIEW_RUNS: _runs_preview,
    PREVIEWED: _is_previewed,
    APPROVAL_STORED: _has_stored_approvals,
}
