"""Previews an update or a destroy, and reads every change that it would make to the state."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from agent.engine import operations
from agent.engine.changes import events
from agent.engine.changes.steps import ResourceStep
from agent.engine.operations import Kind, OperationOptions, OperationResult
from agent.engine.plans.completing import completed
from agent.engine.plans.plan_file import PlanFile
from agent.engine.session import Session
from agent.engine.state_secrets import texts_of_secret


class Preview(NamedTuple):
    result: OperationResult
    steps: list[ResourceStep]
    file: PlanFile | None
    """This is None for a run that is not held to its plan."""


@dataclass(frozen=True)
class Previewer:
    session: Session
    kind: Kind
    """The run to preview: up or destroy."""
    options: OperationOptions
    state: dict[str, Any]
    plan_path: Path

    @property
    def saves_file(self) -> bool:
        """True if Pulumi will be held to the plan. It cannot be for a destroy."""
        return self.kind == "up" and self.options.approval != "Never"

    def preview(self, event_log: Path) -> Preview:
        """Run a preview. Raise `StepsUnreadable` if any of its steps may be missing."""
        options = replace(
            self.options,
            continue_on_error=False,
            remove=False,
            plan=str(self.plan_path) if self.saves_file else "",
        )
        event_log.unlink(missing_ok=True)
        operation: Kind = "preview" if self.kind == "up" else "preview_destroy"
        result = operations.run(self.session, operation, options, event_log)
        with events.reading_steps():
            events.check_preview(event_log)
            steps = events.previewed_steps_in(event_log)
            file = PlanFile(self.session, self.plan_path) if self.saves_file else None
            if file:
                secrets = (text for value in file.secrets for text in texts_of_secret(value))
                self.session.workspace.redactor.remember(secrets)
                steps = list(completed(steps, file, self.state, has_targets=bool(options.target)))
            return Preview(result, events.changes_among(steps), file)
