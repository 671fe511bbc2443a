"""The printer columns of a StackRun.

kubectl shows them. `flumi runs` reads them too, because the API server has no other way to send
a record without its log. It finds a column by its heading, so keep those as they are.
"""

from typing import NamedTuple


class RunColumn(NamedTuple):
    heading: str
    path: str
    type: str = "string"
    """OpenAPI's name for the cell's type, or "object" for a cell that holds JSON as text."""
    is_wide: bool = True
    """True if kubectl shows the column only with `-o wide`."""


RUN_COLUMNS = (
    RunColumn("Stack", ".record.stack", is_wide=False),
    RunColumn("State", ".record.state", is_wide=False),
    RunColumn("Age", ".record.endTime", "date", is_wide=False),
    RunColumn("Approver", ".record.approvedBy.name", is_wide=False),
    RunColumn("Verified", ".record.approvedBy.verified", "boolean", is_wide=False),
    RunColumn("Commit", ".record.commit"),
    RunColumn("Cause", ".record.cause", is_wide=False),
    RunColumn("Type", ".record.type"),
    RunColumn("Started", ".record.startTime"),
    RunColumn("Ended", ".record.endTime"),
    RunColumn("Reason", ".record.reason"),
    RunColumn("Changes", ".record.counts", "object"),
    RunColumn("Plan", ".record.plan"),
    RunColumn("Approval", ".record.approval"),
    RunColumn("Comment", ".record.approvedBy.comment"),
    RunColumn("Rollback", ".record.rolledBackBy", "object"),
    RunColumn("Overridden Window", ".record.overriddenWindow"),
    # Without this, a listing would need each record's metadata, which is five times as large.
    RunColumn("Namespace", ".metadata.namespace"),
)
