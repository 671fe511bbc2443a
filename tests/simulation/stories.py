"""What a team does: short rows of moves, each of which waits for what the last has caused.

Moves in a random order would seldom get as far as a rejected plan or a finished rollback.
"""

from tests.simulation.moments import (
    FAILURE,
    PLAN_WAITS,
    PLANNING_AGAIN,
    READY,
    REJECTED,
    RUN_END,
    RUN_START,
    STALL,
    WINDOW_WAITS,
)

DECISIONS = "decisions"
ROLLBACKS = "rollbacks"
WINDOWS = "windows"
PREVIEWS = "previews"

_CHANGE = ("publish", READY)
_APPROVE = ("approve the next plan of", "")
_REJECT = ("reject the plan of", PLAN_WAITS)
_ROLL_BACK = ("request a rollback of", READY)
_OTHER_FILES = "publish a change to other files"
_WITHDRAW = "remove the rollback annotation of"
_FREEZE_ALL = ("freeze all Stacks for good", READY)
_REJECT_AT_WINDOW = (_FREEZE_ALL, ("publish", ""), ("reject the plan of", WINDOW_WAITS))

STORIES = {
    DECISIONS: (
        (_CHANGE, _REJECT, (_OTHER_FILES, REJECTED)),
        (_CHANGE, _REJECT, ("fail the next load", REJECTED), (_OTHER_FILES, "")),
        (_CHANGE, _REJECT, ("request a run of", REJECTED), _APPROVE),
        (_CHANGE, _REJECT, ("revert", REJECTED), ("revert", READY)),
        (_CHANGE, _REJECT, ("publish", REJECTED), ("revert", PLAN_WAITS)),
        (_CHANGE, _REJECT, ("tamper with and check", REJECTED), ("kill the manager", RUN_START)),
        (_CHANGE, _REJECT, ("install or remove the policy", ""), ("restore", REJECTED)),
        (_CHANGE, (_OTHER_FILES, PLAN_WAITS), ("reject the plan of", PLANNING_AGAIN)),
        (
            _CHANGE,
            ("change the outside value", PLAN_WAITS),
            (_OTHER_FILES, ""),
            ("reject the plan of", PLANNING_AGAIN),
        ),
        (("fail the next load", READY), ("publish", ""), _REJECT, ("tamper with and check", "")),
        (_CHANGE, ("publish", PLAN_WAITS), ("reject the plan of", RUN_END)),
        (_CHANGE, _APPROVE, ("reject the plan of", PLANNING_AGAIN)),
        (_CHANGE, _APPROVE, ("reject the plan of", PLANNING_AGAIN), ("fail the next run", "")),
        (("delete", READY), _REJECT, ("request a run of", REJECTED), _APPROVE),
        (("sign falsely", ""), _CHANGE, _APPROVE, ("install or remove the policy", RUN_END)),
        (("request a refresh of", READY), ("fail the next run", ""), _APPROVE, _CHANGE, _APPROVE),
        (_APPROVE, _CHANGE, _APPROVE, *[("request a run of", READY)] * 3),
    ),
    ROLLBACKS: (
        (
            _CHANGE,
            _ROLL_BACK,
            _APPROVE,
            ("change the outside value", READY),
            ("request a run of", ""),
        ),
        (_CHANGE, _ROLL_BACK, _APPROVE, (_OTHER_FILES, READY)),
        (_CHANGE, _ROLL_BACK, _APPROVE, _CHANGE),
        (_CHANGE, _ROLL_BACK, _APPROVE, ("end the rollback of", READY)),
        (_CHANGE, _ROLL_BACK, _APPROVE, (_WITHDRAW, READY), ("request a run of", READY)),
        (_CHANGE, _ROLL_BACK, _APPROVE, ("revert", READY)),
        (_CHANGE, _ROLL_BACK, _APPROVE, _ROLL_BACK, ("fail the next load", ""), (_WITHDRAW, STALL)),
        (_CHANGE, _ROLL_BACK, (_WITHDRAW, PLAN_WAITS), ("reject the plan of", "")),
        (_CHANGE, _ROLL_BACK, ("fail the next run", ""), (_WITHDRAW, RUN_START)),
        (_CHANGE, ("publish", READY), ("request a rollback of", "")),
        (_CHANGE, _ROLL_BACK, ("revert", PLAN_WAITS), ("revert", RUN_END)),
        (
            _FREEZE_ALL,
            ("publish", ""),
            ("request a rollback of", WINDOW_WAITS),
            ("publish the deployed revision of", RUN_END),
        ),
        (
            *_REJECT_AT_WINDOW,
            ("publish", REJECTED),
            ("request a rollback of", ""),
            ("request a rollback of", PLAN_WAITS),
            ("reject the plan of", RUN_START),
        ),
        (
            *_REJECT_AT_WINDOW,
            ("lift the freezes", REJECTED),
            ("request a rollback of", ""),
            _APPROVE,
            ("end the rollback of", READY),
        ),
        (
            *_REJECT_AT_WINDOW,
            ("request a rollback of", REJECTED),
            (_WITHDRAW, RUN_END),
            ("lift the freezes", ""),
        ),
        (_CHANGE, _ROLL_BACK, _APPROVE, ("suspend", READY), ("suspend", "")),
        (_CHANGE, _ROLL_BACK, _APPROVE, ("restore", READY)),
        (
            _CHANGE,
            _ROLL_BACK,
            ("switch the source of", PLAN_WAITS),
            ("switch the source of", STALL),
        ),
        (_CHANGE, _ROLL_BACK, _REJECT, (_OTHER_FILES, REJECTED)),
        (_CHANGE, ("request a rollback of", RUN_START), (_OTHER_FILES, PLAN_WAITS), _APPROVE),
        (
            _CHANGE,
            ("fail the next load", READY),
            ("request a run of", ""),
            ("request a rollback of", FAILURE),
            (_OTHER_FILES, PLAN_WAITS),
        ),
        (
            _CHANGE,
            _ROLL_BACK,
            ("fail the next run", ""),
            ("request a rollback of", RUN_END),
            ("put back the former rollback of", ""),
        ),
    ),
    WINDOWS: (
        (("add a window to", READY), ("publish", "")),
        (("add a window to", READY), ("publish", ""), ("add a window to", WINDOW_WAITS)),
        (("add a window to", READY), ("publish", ""), ("remove the windows of", WINDOW_WAITS)),
        (("add a window to", READY), ("publish", ""), ("tamper with and check", WINDOW_WAITS)),
        (("add a window to", READY), ("publish", ""), ("reject the plan of", WINDOW_WAITS)),
        (*_REJECT_AT_WINDOW, ("lift the freezes", REJECTED), ("publish", ""), _APPROVE),
        (
            *_REJECT_AT_WINDOW,
            ("lift the freezes", REJECTED),
            ("publish", ""),
            ("remove the rejection annotation of", PLAN_WAITS),
        ),
        (
            ("add a window to", READY),
            ("request a run of", ""),
            ("add a dependent to", WINDOW_WAITS),
        ),
        (("add a window to", READY), ("delete", "")),
        (("turn on the resync of", ""), ("add a window to", READY), ("let a minute pass", "")),
        (
            ("add a window to", READY),
            ("request a run of", ""),
            ("override the windows of", WINDOW_WAITS),
            ("request a run of", RUN_END),
        ),
        (("freeze", READY), ("request a run of", ""), ("lift the freezes", WINDOW_WAITS)),
        (_CHANGE, ("freeze", RUN_START)),
        (("freeze", READY), ("publish", ""), ("label or unlabel", WINDOW_WAITS)),
        (("freeze", READY), ("publish", ""), ("restart with slow Freezes", WINDOW_WAITS)),
        (
            ("freeze", READY),
            ("publish", ""),
            ("override the windows of", WINDOW_WAITS),
            ("request a run of", READY),
        ),
    ),
}

WEIGHTS_OF_A_TEAM = {
    "approve the next plan of": 3,
    "reject the plan of": 3,
    "request a rollback of": 2,
    "end the rollback of": 1,
    _WITHDRAW: 1,
    "remove the rejection annotation of": 1,
    "request a poll of": 1,
    "request a refresh of": 2,
    "add a window to": 2,
    "remove the windows of": 1,
    "freeze": 1,
    "lift the freezes": 1,
    "show the Freezes": 1,
    "override the windows of": 1,
    "install or remove the policy": 2,
    "sign falsely": 1,
    "change the outside value": 2,
    "let a minute pass": 1,
    "revert": 1,
    _OTHER_FILES: 2,
}
"""These moves come between those of a story, as faults do."""
