"""The printer columns of a StackRun.

kubectl shows them. `flumi runs` reads them too, because the API server has no other way to send
a record without its log. It finds a column by its heading, so keep those as they are.
"""

from typing import NamedTuple


class RunColumn(NamedTuple):
    heading: str
    field: str
    """The path within the record, with dots."""
    type: str = "string"
    """OpenAPI's name for the cell's type, or "object" for a cell that holds JSON as text."""
    is_wide: bool = True
    """True if kubectl shows the column only with `-o wide`."""


RUN_COLUMNS = (
    RunColumn("Stack", "stack", is_wide=False),
    RunColumn("State", "state", is_wide=False),
    RunColumn("Age", "endTime", "date", is_wide=False),
    RunColumn("Approver", "approvedBy.name", is_wide=False),
    RunColumn("Verified", "approvedBy.verified", "boolean", is_wide=False),
    RunColumn("Commit", "commit"),
    RunColumn("Cause", "cause", is_wide=False),
    RunColumn("Type", "type"),
    RunColumn("Started", "startTime"),
    RunColumn("Ended", "endTime"),
    RunColumn("Reason", "reason"),
    RunColumn("Changes", "counts", "object"),
    RunColumn("Plan", "plan"),
    RunColumn("Approval", "approval"),
    RunColumn("Comment", "approvedBy.comment"),
    RunColumn("Rollback", "rolledBackBy", "object"),
    RunColumn("Overridden Window", "overriddenWindow"),
)
