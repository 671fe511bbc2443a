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
