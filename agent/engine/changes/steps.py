"""What a run does to one resource, with the values before and after. Nothing here is masked yet."""

from dataclasses import dataclass, field, replace
from typing import Any

from agent.diffs import FORGETS, INPUTS, OLD_COPY, OPTIONS, OUTPUTS, ROOT_TYPE, UNPROTECTS
from agent.engine.changes.paths import PropertyPath, parse_path, with_visible_paths
from agent.engine.changes.resources import is_default_provider
from agent.engine.changes.values import simplified
from agent.engine.event_log import Event

Side = dict[str, dict[str, Any]]
"""A resource before or after a step: its inputs, its options, and for the stack its outputs."""

_PROTECTIONS = ("protect", "retainOnDelete")


@dataclass(frozen=True)
class ResourceStep:
    op: str
    urn: str
    old: Side = field(default_factory=dict)
    new: Side = field(default_factory=dict)
    effects: tuple[str, ...] = ()
    named: tuple[PropertyPath, ...] = ()
    """The paths that the provider reports as changed."""
    forcing: tuple[PropertyPath, ...] = ()
    """The paths that force a replacement."""
    actual: dict[str, Any] = field(default_factory=dict)
    """The resource's old outputs, with which some providers compare its new inputs."""
    old_urn: str = ""
    """The URN in the state. It differs if an alias renames the resource."""

    def with_effect(self, effect: str) -> "ResourceStep":
        return replace(self, effects=(*self.effects, effect))


def step_in(op: str, event: Event) -> ResourceStep:
    old = event.get("old") or {}
    new = event.get("new") or {}
    stays = bool(old and new)
    named, forcing = _paths_in(event)
    return ResourceStep(
        op=op,
        urn=event["urn"],
        old=_side_of(old, with_relations=stays),
        new=_side_of(new, with_relations=stays),
        effects=_effects_of(op, old, new),
        named=named,
        forcing=forcing if op == "replace" else (),
        actual=simplified(old.get("outputs") or {}) if named else {},
        old_urn=old.get("urn", ""),
    )


def finding_in(op: str, event: Event) -> ResourceStep:
    """Return how a refresh finds the resource changed: in its inputs, or else in its outputs."""
    named, _ = _paths_in(event)
    states = [event.get(side) or {} for side in ("old", "new")]
    old, new = (simplified(state.get("inputs") or {}) for state in states)
    if old == new:
        # Outputs also have what changes by itself, such as a version, so keep to the named ones.
        names = {path[0] for path in named}
        outputs = (simplified(state.get("outputs") or {}) for state in states)
        old, new = ({k: v for k, v in each.items() if k in names or not names} for each in outputs)
    return ResourceStep(op, event["urn"], {INPUTS: old}, {INPUTS: new}, named=named)


def short_urn(urn: str) -> str:
    """Return the URN's types and name, without the stack and the project."""
    return urn.split("::", 2)[-1]


def _side_of(state: Event, *, with_relations: bool) -> Side:
    """Return the side of a step. The name and the parent matter only if they can change."""
    if not state:
        return {}
    options = {name: state.get(name) for name in _PROTECTIONS}
    provider = (state.get("provider") or "").rpartition("::")[0]  # The provider's id follows.
    if not is_default_provider(provider, None):
        options["provider"] = short_urn(provider)
    if with_relations:
        options["name"] = short_urn(state["urn"])
        options["parent"] = short_urn(state.get("parent") or "")
    side = {
        INPUTS: simplified(state.get("inputs") or {}),
        OPTIONS: {name: value for name, value in options.items() if value},
    }
    if state.get("type") == ROOT_TYPE:
        side[OUTPUTS] = simplified(state.get("outputs") or {})
    return side


def _effects_of(op: str, old: Event, new: Event) -> tuple[str, ...]:
    effects = {
        OLD_COPY: op == "delete" and old.get("delete"),
        FORGETS: op in ("delete", "replace") and old.get("retainOnDelete") and old.get("custom"),
        UNPROTECTS: new and any(old.get(name) and not new.get(name) for name in _PROTECTIONS),
    }
    return tuple(effect for effect, applies in effects.items() if applies)


def _paths_in(event: Event) -> tuple[tuple[PropertyPath, ...], tuple[PropertyPath, ...]]:
    """Return the paths that the provider reports as changed, and those that force a replacement."""
    event = with_visible_paths(event)
    details = event.get("detailedDiff") or {}
    keys = event.get("keys") or ()
    named = details or event.get("diffs") or keys
    forcing = [path for path, detail in details.items() if detail["diffKind"].endswith("replace")]
    return _parsed(named), _parsed(forcing or keys)


def _parsed(paths: Any) -> tuple[PropertyPath, ...]:
    return tuple(filter(None, map(parse_path, sorted(paths))))
