"""Makes the plan of an update or a destroy, and carries out only a plan that still holds.

A plan's id is a hash of its steps, the state, the configuration and the caller's salt. The salt
stands for the source. It is not public, so nobody can test guesses at a secret against the id.

If a person has to read the plan, its values are bound too. It then takes a second preview to find
those that change by themselves. A plan that needs no approval binds only its steps.
"""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agent import mounted_values
from agent.diffs import AMEND, is_destructive, needs_approval
from agent.engine.changes.describing import describe, shown_urn
from agent.engine.changes.steps import ResourceStep
from agent.engine.operations import Kind, OperationOptions, OperationResult
from agent.engine.plans import volatility
from agent.engine.plans.previews import Preview, Previewer
from agent.engine.session import Session
from agent.engine.state import recent_state
from agent.errors import OutsidePlan, Unplannable
from agent.project.stack_file import StackFile

_ID_DIGITS = 16
_FRESH_SECONDS = 60
_COMPARISONS = 2
"""Two previews may differ because the world has changed between them, so there is another try."""


class _PlanKey(NamedTuple):
    """All that must be unchanged for a saved plan file to be used."""

    plan_id: str
    basis: str
    encryption: dict[str, str]


class Planner:
    """Keeps the last plan, so that an update which follows at once needs no further preview."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "plan.json"
        self._check_log = folder / "events-of-check"
        self._last: _PlanKey | None = None
        self._last_expires_at = 0.0
        self._has_left_plan = False
        """The last update has met a step outside its plan, so the steps may be volatile."""

    def make(
        self, session: Session, kind: Kind, options: OperationOptions, event_log: Path
    ) -> OperationResult:
        """Preview an update or a destroy, and return the result with its steps and its id."""
        return self._make(self._previewer(session, kind, options), event_log)

    def carry_out(
        self,
        session: Session,
        kind: Kind,
        options: OperationOptions,
        run: Callable[[OperationOptions], OperationResult],
    ) -> OperationResult:
        """Call `run` if the plan with `options.plan_id` still holds, or raise `OutsidePlan`."""
        previewer = self._previewer(session, kind, replace(options, expected_id=options.plan_id))
        wanted = _PlanKey(options.plan_id, _basis(previewer), _encryption_of(session))
        is_saved = self._last == wanted and time.monotonic() < self._last_expires_at
        if not is_saved and self._make(previewer, self._check_log).plan_id != options.plan_id:
            raise OutsidePlan(f"the plan {options.plan_id} no longer holds, so nothing was changed")
        self._last = None
        self._has_left_plan = False
        try:
            return run(replace(options, plan=str(self._file)) if previewer.saves_file else options)
        except OutsidePlan:
            self._has_left_plan = True
            raise

    def _previewer(self, session: Session, kind: Kind, options: OperationOptions) -> Previewer:
        state = recent_state(session, decrypted=True).deployment
        return Previewer(session, kind, options, state, self._file)

    def _make(self, previewer: Previewer, event_log: Path) -> OperationResult:
        self._last = None
        basis = _basis(previewer)
        first = previewer.preview(event_log)
        preview = first
        is_read = _will_be_read(previewer, preview)
        # An id that was found without a second preview has no volatile value.
        is_known = _id_of(basis, preview, is_read=is_read) == previewer.options.expected_id
        has_values = is_read and any(step.new for step in preview.steps)
        may_vary = has_values or (self._has_left_plan and preview.file is not None)
        if may_vary and not is_known:
            preview = self._compared_with_next(previewer, preview)
            is_read = _will_be_read(previewer, preview)
        if preview.file:
            preview.file.save(preview.steps, binds_values=is_read)
        plan_id = _id_of(basis, preview, is_read=is_read)
        self._last = _PlanKey(plan_id, basis, _encryption_of(previewer.session))
        self._last_expires_at = time.monotonic() + _FRESH_SECONDS
        return replace(first.result, plan_id=plan_id, steps=preview.steps)

    def _compared_with_next(self, previewer: Previewer, earlier: Preview) -> Preview:
        """Preview until two previews in a row have the same steps, and mark what is volatile."""
        session = previewer.session
        for _ in range(_COMPARISONS):
            session.show("Previewing again, to find the values that change by themselves")
            session.pause(1 - time.time() % 1)  # A time in whole seconds must differ too.
            later = previewer.preview(self._check_log)
            unshared = volatility.first_unshared(earlier.steps, later.steps)
            if unshared is None:
                steps = volatility.with_volatile_values_marked(earlier.steps, later.steps)
                return later._replace(steps=steps)
            earlier = later
        assert unshared
        urn = shown_urn(unshared.urn, session.workspace.redactor)
        raise Unplannable(
            "the program gives other steps in each preview, so no plan can hold. For example, only"
            f" one preview would {unshared.op} {urn}"
        )


def _will_be_read(previewer: Previewer, preview: Preview) -> bool:
    """Tell whether the plan will wait for a person."""
    redactor = previewer.session.workspace.redactor
    # Comparing values is slow, and only an amendment needs it to tell whether it is listed.
    listed = [step for step in preview.steps if step.op != AMEND or describe([step], redactor)]
    destructive = sum(is_destructive(step.op, step.effects) for step in listed)
    return needs_approval(
        previewer.options.approval, steps=len(listed), destructive_steps=destructive
    )


def _id_of(basis: str, preview: Preview, *, is_read: bool) -> str:
    def bound(step: ResourceStep) -> object:
        return [volatility.outline_of(step), [step.old, step.new] if is_read else None]

    return _hash(basis, list(map(bound, preview.steps)))[:_ID_DIGITS]


def _encryption_of(session: Session) -> dict[str, str]:
    """Return the selected stack's encryption settings.

    Until its first update, a stack may get a new key at each load, which voids a plan file.
    """
    workspace = session.workspace
    return StackFile(workspace.project.stack_file(workspace.selected_stack())).encryption


def _basis(previewer: Previewer) -> str:
    """Return a hash of all that a plan depends on, other than its own steps."""
    workspace = previewer.session.workspace
    options = previewer.options
    parts = [options.plan_salt, previewer.kind, workspace.selected_stack()]
    held = [previewer.state.get(part) or [] for part in ("resources", "pending_operations")]
    if previewer.kind == "destroy" and not options.run_program:
        return _hash(parts, held)  # A destroy may or may not have its source and configuration.
    return _hash(parts, held, sorted(workspace.config_given), mounted_values.config_map_digests())


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
