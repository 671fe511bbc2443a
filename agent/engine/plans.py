"""Gives a preview an id, and holds an update or a destroy to the preview with that id.

The id is a hash of the steps, the state, the configuration and the caller's salt. The salt stands
for the source. It is not public, so nobody can test guesses at a secret value against the id.
"""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agent import mounted_values
from agent.engine import operations, steps
from agent.engine.operations import Kind, OperationOptions, OperationResult
from agent.engine.session import Session
from agent.engine.state import deployment_of
from agent.errors import PlanChanged
from agent.project.stack_file import StackFile

_ID_DIGITS = 16
_FRESH_SECONDS = 300


class _PlanKey(NamedTuple):
    """All that must be unchanged for a saved plan file to be used."""

    plan_id: str
    basis: str
    encryption: dict[str, str]


class Planner:
    """Keeps the last plan, so that an update which follows at once needs no second preview."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "plan.json"
        self._check_log = folder / "events-of-check"
        self._last: _PlanKey | None = None
        self._last_expires_at = 0.0

    def make(
        self, session: Session, kind: Kind, options: OperationOptions, event_log: Path
    ) -> OperationResult:
        """Preview an update or a destroy, and return the result with its steps and its id."""
        return self._make(session, kind, options, event_log, _basis(session, kind, options))

    def carry_out(
        self,
        session: Session,
        kind: Kind,
        options: OperationOptions,
        run: Callable[[OperationOptions], OperationResult],
    ) -> OperationResult:
        """Call `run` if the plan with `options.plan_id` still holds, or raise `PlanChanged`."""
        basis = _basis(session, kind, options)
        last = self._last
        self._last = None
        wanted = _PlanKey(options.plan_id, basis, _encryption_of(session))
        if last != wanted or time.monotonic() >= self._last_expires_at:
            self._check_log.unlink(missing_ok=True)
            checked = self._make(session, kind, options, self._check_log, basis)
            if checked.plan_id != options.plan_id:
                raise PlanChanged(
                    f"the plan {options.plan_id} no longer holds, so nothing was changed. The state"
                    " or the configuration has changed, or the program gives another result each"
                    " time"
                )
        self._last = None
        return run(replace(options, plan=str(self._file)) if kind == "up" else options)

    def _make(
        self, session: Session, kind: Kind, options: OperationOptions, event_log: Path, basis: str
    ) -> OperationResult:
        self._last = None
        previewing = replace(options, continue_on_error=False, remove=False)
        if kind == "up":
            previewing = replace(previewing, plan=str(self._file))
            result = operations.run(session, "preview", previewing, event_log)
        else:
            result = operations.run(session, "preview_destroy", previewing, event_log)
        planned = steps.planned_steps_in(event_log)
        plan_id = _hash(basis, planned, steps.new_values_in(event_log))[:_ID_DIGITS]
        self._last = _PlanKey(plan_id, basis, _encryption_of(session))
        self._last_expires_at = time.monotonic() + _FRESH_SECONDS
        return replace(result, plan_id=plan_id, steps=planned)


def _encryption_of(session: Session) -> dict[str, str]:
    """Return the selected stack's encryption settings.

    Until its first update, a stack may get a new key at each load, which voids a plan file.
    """
    workspace = session.workspace
    return StackFile(workspace.project.stack_file(workspace.selected_stack())).encryption


def _basis(session: Session, kind: Kind, options: OperationOptions) -> str:
    """Return a hash of all that a plan depends on, other than its own steps."""
    workspace = session.workspace
    state = deployment_of(session)
    parts = [options.plan_salt, kind, workspace.selected_stack()]
    held = [state.get("resources") or [], state.get("pending_operations") or []]
    if kind == "destroy" and not options.run_program:
        return _hash(parts, held)  # A destroy may or may not have its source and configuration.
    return _hash(parts, held, sorted(workspace.config_given), mounted_values.config_map_digests())


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
