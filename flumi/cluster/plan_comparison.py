"""Finds how a plan differs from the one that was approved before it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agent.diffs import ResourceChange, ValueChange


@dataclass(frozen=True, kw_only=True)
class VoidApproval:
    plan_id: str
    was_early: bool = False
    """The approved plan was a preview's."""
    has_deployed_since: bool = False
    is_recorded: bool = True
    """Without the approved plan's record, the differences are not known."""
    added: tuple[ResourceChange, ...] = ()
    dropped: tuple[ResourceChange, ...] = ()
    changed: tuple[ResourceChange, ...] = ()
    """The steps of both plans that differ. An old value here is the one that was approved."""


def compare_plans(
    plan_id: str,
    approved: Sequence[ResourceChange],
    now: Sequence[ResourceChange],
    *,
    is_whole: bool,
) -> VoidApproval:
    """Compare the steps. A step counts as added or dropped only if both lists are whole."""
    before = {(step.op, step.urn): step for step in approved}
    after = {(step.op, step.urn): step for step in now}
    changed = (_difference(before[key], step) for key, step in after.items() if key in before)
    return VoidApproval(
        plan_id=plan_id,
        added=tuple(_named(step) for key, step in after.items() if is_whole and key not in before),
        dropped=tuple(
            _named(step) for key, step in before.items() if is_whole and key not in after
        ),
        changed=tuple(filter(None, changed)),
    )


def _named(step: ResourceChange) -> ResourceChange:
    return ResourceChange(op=step.op, urn=step.urn, effects=step.effects)


def _difference(approved: ResourceChange, now: ResourceChange) -> ResourceChange | None:
    if values := tuple(_value_differences(approved, now)):
        return replace(_named(now), values=values)
    names = set(approved.properties or ()) ^ set(now.properties or ())
    if names or approved.effects != now.effects:
        return replace(_named(now), properties=tuple(sorted(names)) or None)
    return None


def _value_differences(approved: ResourceChange, now: ResourceChange) -> Iterator[ValueChange]:
    if not (approved.values and now.values):
        return
    before = {(value.name, value.json_path): value for value in approved.values}
    after = {(value.name, value.json_path): value for value in now.values}
    is_whole = not (approved.omitted_values or now.omitted_values)
    for key, value in (before | after).items():
        if not (is_whole or (key in before and key in after)):
            continue
        # Where a plan has no change, it keeps the old value.
        unchanged = replace(value, new=value.old, lines=None)
        was = before.get(key, unchanged)
        is_now = after.get(key, unchanged)
        if was.lines != is_now.lines:
            yield replace(value, old=None, new=None, lines=_line_differences(was, is_now))
        elif was.new != is_now.new:
            yield replace(value, old=was.new, new=is_now.new)


def _line_differences(approved: ValueChange, now: ValueChange) -> tuple[str, ...]:
    """Return the lines that the new text has fewer or more than the approved one."""
    before = [line for line in approved.lines or () if line[0] in "-+"]
    after = [line for line in now.lines or () if line[0] in "-+"]
    undone = [{"+": "-", "-": "+"}[line[0]] + line[1:] for line in before if line not in after]
    return tuple(sorted([*undone, *(each for each in after if each not in before)], key=_is_added))


def _is_added(line: str) -> bool:
    return line.startswith("+")
