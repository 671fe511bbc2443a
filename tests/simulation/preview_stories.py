"""What a team does with previews and early approvals. `stories.py` says what a story is."""

from tests.simulation.moments import (
    APPROVAL_STORED,
    PLAN_WAITS,
    PREVIEW_RUNS,
    PREVIEWED,
    READY,
    REJECTED,
    RUN_END,
    RUN_START,
    WINDOW_WAITS,
)

_PREVIEW = ("preview a change to", READY)
_ANOTHER = ("preview a change to", "")
_APPROVE = ("approve the preview of", PREVIEWED)
_APPROVE_FIRST = ("approve the first preview of", PREVIEWED)
_APPROVE_NEXT = ("approve the preview of", APPROVAL_STORED)
_APPROVE_LATE = ("approve the next plan of", "")
_MERGE = ("merge the preview of", APPROVAL_STORED)
_MERGE_FIRST = ("merge the first preview of", APPROVAL_STORED)
_MERGE_NOW = ("merge the preview of", "")
_WITHDRAW = ("withdraw the early approval of", APPROVAL_STORED)
_OTHER_FILES = "publish a change to other files"

PREVIEW_STORIES = (
    (_PREVIEW, _APPROVE, _MERGE),
    (_PREVIEW, _APPROVE, ("delete the preview of", APPROVAL_STORED), _MERGE_NOW),
    (_PREVIEW, _ANOTHER, _APPROVE_FIRST, _APPROVE_NEXT, _MERGE_FIRST, (_MERGE[0], READY)),
    (_PREVIEW, _ANOTHER, _APPROVE_FIRST, _APPROVE_NEXT, _MERGE_FIRST),
    (_PREVIEW, _ANOTHER, _APPROVE_FIRST, _MERGE),
    ((_OTHER_FILES, READY), _APPROVE_LATE, _PREVIEW, _APPROVE, _MERGE),
    (_PREVIEW, _APPROVE, (_OTHER_FILES, APPROVAL_STORED), (_MERGE[0], READY)),
    (_PREVIEW, _APPROVE, ("edit the preview of", APPROVAL_STORED), (_MERGE[0], PREVIEWED)),
    (_PREVIEW, _APPROVE, ("edit", APPROVAL_STORED), _MERGE_NOW),
    (_PREVIEW, _APPROVE, ("change the outside value", ""), _MERGE),
    (_PREVIEW, _APPROVE, _MERGE, ("fail the next run", RUN_END), ("request a run of", RUN_END)),
    (_PREVIEW, _APPROVE, _WITHDRAW, _MERGE),
    (_PREVIEW, _APPROVE, _WITHDRAW, ("remove the rejection annotation of", PREVIEWED), _MERGE),
    (_PREVIEW, _APPROVE, _MERGE, (_WITHDRAW[0], RUN_END)),
    (_PREVIEW, _APPROVE, ("remove the approval annotation of", APPROVAL_STORED), _MERGE),
    (
        _PREVIEW,
        _APPROVE,
        ("freeze all Stacks for good", ""),
        _MERGE,
        ("lift the freezes", WINDOW_WAITS),
    ),
    (_PREVIEW, _APPROVE, ("suspend", ""), _MERGE, ("suspend", "")),
    (_PREVIEW, (_MERGE[0], PREVIEWED), ("approve the oldest previewed plan of", PLAN_WAITS)),
    (
        _PREVIEW,
        ("publish", PREVIEWED),
        _APPROVE_LATE,
        ("approve the oldest previewed plan of", READY),
        _MERGE,
    ),
    (
        _PREVIEW,
        _APPROVE,
        _MERGE,
        ("request a rollback of", READY),
        _APPROVE_LATE,
        ("end the rollback of", READY),
    ),
    (
        ("publish", READY),
        ("reject the plan of", PLAN_WAITS),
        ("preview a change to", REJECTED),
        _APPROVE,
        _MERGE,
    ),
    (_PREVIEW, ("change the outside value", PREVIEWED), ("request a run of", ""), _APPROVE_LATE),
    (
        ("ask for no approval of", ""),
        _PREVIEW,
        ("change the outside value", PREVIEWED),
        ("request a run of", ""),
    ),
    (_PREVIEW, ("publish", PREVIEW_RUNS), _APPROVE_LATE, ("kill the manager", RUN_START)),
    (_PREVIEW, ("hold the workspace of", PREVIEW_RUNS), _APPROVE, _MERGE),
    (_PREVIEW, ("forbid previews of", PREVIEW_RUNS), ("allow previews of", PREVIEWED)),
    (_PREVIEW, _ANOTHER, ("delete", PREVIEW_RUNS), _APPROVE_LATE),
    (("add old records of previews to", ""), _PREVIEW, ("edit the preview of", PREVIEWED)),
    (("preview a change to all", READY), ("preview a change to all", ""), _APPROVE, _MERGE),
)

VERBS_AGAINST_A_PREVIEW = {
    "kill the previews' pods of": 2,
    "kill Pulumi in the previews of": 1,
    "evict the previews' pods of": 1,
    "force-delete the previews' pods of": 1,
    "edit the preview of": 2,
    "delete the preview of": 2,
}
WEIGHTS_OF_PREVIEWS = VERBS_AGAINST_A_PREVIEW | {
    "preview a change to": 3,
    "allow previews of": 2,
    "forbid previews of": 1,
    "approve the preview of": 2,
    "approve the oldest previewed plan of": 2,
    "withdraw the early approval of": 1,
    "remove the approval annotation of": 1,
    "merge the first preview of": 1,
    "kill the manager": 1,
    "lag": 2,
    "lose the reply to": 2,
}
"""These moves come between those of a story, as faults do."""
