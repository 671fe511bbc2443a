"""Reads from a run's events what it does to each resource. Nothing here is masked yet."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from agent.diffs import AMEND, DELETES_FIRST, OUTPUTS, REFRESH, ROOT_TYPE, is_destructive
from agent.engine.changes.resources import is_default_provider
from agent.engine.changes.steps import ResourceStep, finding_in, step_in
from agent.engine.changes.values import simplified, without_export_marks
from agent.engine.event_log import Event, payloads
from agent.errors import StepsUnreadable

_BEGUN = "resourcePreEvent"
_ENDED = "resOutputsEvent"
_FAILED = "resOpFailedEvent"

_NO_CHANGE = (
    "same",
    "read",
    "refresh",
    "discard",
    "discard-replaced",
    "remove-pending-replace",
    "extend-parameterize",
)
_REPLACEMENTS = ("replace", "create-replacement", "import-replacement", "read-replacement")
_RANKS = {"update": 1, "import": 2, AMEND: 3, REFRESH: 4, "create": 5}


def previewed_steps_in(event_log: Path) -> list[ResourceStep]:
    """Return the steps of a preview, even those that change nothing. See `changes_among`."""
    return _steps_of_update(event_log, _step_events(event_log, _BEGUN))


def done_steps_in(event_log: Path) -> list[ResourceStep]:
    """Return the changes that a run has completed."""
    ended = {_key(event) for event in _step_events(event_log, _ENDED)}
    failed = {_key(event) for event in _step_events(event_log, _FAILED)}

    def is_done(event: Event) -> bool:
        # The step "replace" only announces the create and the delete that do the work.
        if event["op"] == "replace" or _key(event) in failed:
            return False
        # A component needs no provider, so Pulumi may report no end for its step.
        return _key(event) in ended or not _state_in(event).get("custom")

    done = filter(is_done, _step_events(event_log, _BEGUN))
    return changes_among(_steps_of_update(event_log, done))


def failed_steps_in(event_log: Path) -> list[ResourceStep]:
    """Return the steps that began and failed. A read or a refresh may be among them."""
    return sorted(_merged(_step_events(event_log, _FAILED)), key=_rank)


def drift_in(event_log: Path) -> list[ResourceStep]:
    """Return what a refresh that has succeeded found changed or gone, or raise if in doubt."""
    with reading_steps():
        _check_against_summary(event_log, _ENDED)
        events = filter(_is_finding, _step_events(event_log, _ENDED))
        found = {_key(event): finding_in(event["op"], event) for event in events}
        return sorted(found.values(), key=_rank)


def changes_among(steps: Iterable[ResourceStep]) -> list[ResourceStep]:
    """Return the steps that change the state, with the destructive ones first.

    Pulumi says "same" whenever no provider is called, even if a resource loses its protection.
    """
    changes = []
    for step in steps:
        if step.op == "same" and step.old != step.new:
            changes.append(replace(step, op=AMEND))
        elif step.op == REFRESH or step.op not in _NO_CHANGE:
            changes.append(step)
    return sorted(changes, key=_rank)


def check_preview(event_log: Path) -> None:
    """Raise if the events of a preview that has succeeded may lack a step."""
    _check_against_summary(event_log, _BEGUN)


@contextmanager
def reading_steps() -> Iterator[None]:
    """Turn an error that an event of an unknown form causes into `StepsUnreadable`."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise StepsUnreadable(f"one has an unknown form ({type(error).__name__})") from None


def _steps_of_update(event_log: Path, begun: Iterable[Event]) -> list[ResourceStep]:
    """Return the steps of those events, with the stack's outputs and a refresh's findings."""
    refreshes = {
        event["urn"]: event
        for event in _step_events(event_log, _ENDED, mentioning='"refresh"')
        if event["op"] == "refresh"
    }

    def since_last_run(event: Event) -> Event:
        """Compare an unchanged resource with the stored state, and not with the refreshed one."""
        refresh = event["op"] == "same" and refreshes.get(event["old"]["urn"])
        return event | {"old": refresh["old"]} if refresh else event

    steps = _merged(since_last_run(event) for event in begun if event["op"] != "refresh")
    # A lookup is not the stack's own. Any other step shows the refreshed values as its old ones.
    covered = {step.urn for step in steps if step.op != "same"}
    findings = (
        finding_in(REFRESH, event)
        for urn, event in refreshes.items()
        if urn not in covered and _has_drifted(event)
    )
    return [*(_with_outputs(step, event_log) for step in steps), *findings]


def _with_outputs(step: ResourceStep, event_log: Path) -> ResourceStep:
    """Give the stack's own step its new outputs, which only its last event has."""
    if step.urn.split("::")[2:3] != [ROOT_TYPE] or not step.new:
        return step
    old = step.old.get(OUTPUTS, {})
    last = last_step_of_root(event_log)
    new = simplified(last["new"].get("outputs") or {}) if last else old
    return replace(step, new=step.new | {OUTPUTS: without_export_marks(new, old)})


def last_step_of_root(event_log: Path) -> Event | None:
    last = None
    for step in _step_events(event_log, _ENDED, mentioning=f'"type":"{ROOT_TYPE}"'):
        if step["type"] == ROOT_TYPE and step["op"] != "refresh" and step["new"]:
            last = step
    return last


def _merged(events: Iterable[Event]) -> list[ResourceStep]:
    """Return the events' steps, with one step for all parts of a replacement."""
    steps: dict[tuple[str, str], ResourceStep] = {}
    replacements = {}
    deletions = []
    for event in events:
        urn = event["urn"]
        op = _op_of(event)
        if op == "delete-replaced":
            deletions.append((event, _old_copy(event) not in replacements))
            continue
        steps[op, urn] = step_in(op, event)
        if op == "replace":
            replacements[_old_copy(event)] = op, urn
    for event, is_first in deletions:
        replacement = replacements.get(_old_copy(event))
        if replacement is None:  # It was made by an earlier run, or not at all.
            steps["delete", event["urn"]] = step_in("delete", event)
        elif is_first:
            steps[replacement] = steps[replacement].with_effect(DELETES_FIRST)
    return list(steps.values())


def _step_events(event_log: Path, kind: str, mentioning: str = "") -> Iterator[Event]:
    """Yield the steps without those of default providers, which only a newer Pulumi logs."""
    for event in (payload["metadata"] for payload in payloads(event_log, kind, mentioning)):
        if not is_default_provider(event["urn"], _state_in(event).get("parent")):
            yield event


def _state_in(event: Event) -> Event:
    return event.get("new") or event.get("old") or {}


def _op_of(event: Event) -> str:
    return "replace" if event["op"] in _REPLACEMENTS else str(event["op"])


def _old_copy(event: Event) -> tuple[str, str | None]:
    """Return the URN and the id that the resource has in the state. An alias changes its URN."""
    old = event.get("old") or {}
    return old.get("urn") or event["urn"], old.get("id")


def _key(event: Event) -> tuple[str, str]:
    return event["op"], event["urn"]


def _is_finding(event: Event) -> bool:
    """Tell whether a drift check ended this step with a change to the resource.

    A refresh that runs the program says "update" for every component and provider, although it
    does not read them.
    """
    if event["op"] in _NO_CHANGE:
        return False
    state = _state_in(event)
    is_read = state.get("custom") and not state["type"].startswith("pulumi:providers:")
    return bool(is_read) or event.get("old") != event.get("new")


def _has_drifted(refresh: Event) -> bool:
    """Tell whether the refresh within an update has found the resource gone or changed."""
    return bool(not refresh.get("new") or refresh.get("diffs") or refresh.get("detailedDiff"))


def _rank(step: ResourceStep) -> tuple[bool, int, str, str]:
    return not is_destructive(step.op, step.effects), _RANKS.get(step.op, 0), step.op, step.urn


def _check_against_summary(event_log: Path, kind: str) -> None:
    """Raise unless the steps in the events of that kind cover every change that Pulumi has counted.

    There may be more steps than that. For example, Pulumi does not count the delete of a resource
    that an earlier run has replaced.
    """
    summary = next(payloads(event_log, "summaryEvent"), None)
    if summary is None:
        raise StepsUnreadable("they end without a summary")
    counted: Mapping[str, int] = summary.get("resourceChanges") or {}
    # After a failed replacement, two resources have one URN. Pulumi counts both.
    changes = {(_op_of(event), _old_copy(event)) for event in _step_events(event_log, kind)}
    listed = Counter(op for op, _ in changes)
    for op, count in counted.items():
        if op not in _NO_CHANGE and listed[op] < count:
            raise StepsUnreadable(f"they have {listed[op]} to {op}, but its summary has {count}")
