"""Tells which of a refresh's findings are the stack's own drift."""

from pathlib import Path

from agent.engine.session import Session
from agent.engine.state import deployment_of
from agent.engine.steps import ResourceStep, drift_in


def own_drift(session: Session, event_log: Path) -> list[ResourceStep]:
    """Leave out what the program only looks up, such as another stack's outputs.

    Only the state says in every Pulumi which resources those are. It is read only after a finding.
    """
    if not (found := drift_in(event_log)):
        return []
    states = deployment_of(session).get("resources") or ()
    managed = {state["urn"] for state in states if not state.get("external")}
    looked_up = {state["urn"] for state in states} - managed
    return [step for step in found if step.urn not in looked_up]
