"""Tells which of a refresh's findings are the stack's own drift."""

from pathlib import Path

from agent.engine.changes.events import drift_in
from agent.engine.changes.steps import ResourceStep
from agent.engine.session import Session
from agent.engine.state import recent_state


def own_drift(session: Session, event_log: Path) -> list[ResourceStep]:
    """Return a refresh's findings, except those in resources that the program only looks up.

    Another stack's outputs are such a resource. Only the state tells them apart in every version of
    Pulumi, so it is read if there is a finding.
    """
    if not (found := drift_in(event_log)):
        return []
    states = recent_state(session).resources
    managed = {state["urn"] for state in states if not state.get("external")}
    looked_up = {state["urn"] for state in states} - managed
    return [step for step in found if step.urn not in looked_up]
