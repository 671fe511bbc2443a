"""Compares two previews of the same inputs. A value that differs between them is volatile."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agent.diffs import OPTIONS
from agent.engine.changes.steps import ResourceStep, Side
from agent.engine.changes.values import (
    VOLATILE_KEY,
    VOLATILE_ORDER,
    VOLATILE_VALUE,
    is_secret,
    json_in,
    secret,
)


def outline_of(step: ResourceStep) -> str:
    """Return all of a step that is not a value. None of this may be volatile."""
    options = [side.get(OPTIONS) for side in (step.old, step.new)]
    return json.dumps([step.op, step.urn, step.effects, options], sort_keys=True)


def first_unshared(
    one: Sequence[ResourceStep], other: Sequence[ResourceStep]
) -> ResourceStep | None:
    """Return a step that only one of the previews has, or None if they have the same steps."""
    shared = set(map(outline_of, one)) & set(map(outline_of, other))
    return next((step for step in (*other, *one) if outline_of(step) not in shared), None)


def with_volatile_values_marked(
    earlier: Sequence[ResourceStep], later: Sequence[ResourceStep]
) -> list[ResourceStep]:
    """Return the later preview's steps, with a stand-in for each value that has differed."""
    twins = {outline_of(step): step for step in earlier}
    return [
        replace(step, old=_common_side(twin.old, step.old), new=_common_side(twin.new, step.new))
        for step in later
        for twin in [twins[outline_of(step)]]
    ]


def common(one: Any, other: Any) -> Any:
    """Return what both values have in common, down to the lines of a text and the JSON within one.

    So a timestamp in a script or a policy leaves the rest of it bound.
    """
    if one == other:
        return other
    if is_secret(one) and is_secret(other):
        return secret(common(one.get("value"), other.get("value")))
    if isinstance(one, dict) and isinstance(other, dict):
        kept = {key: common(one[key], inner) for key, inner in other.items() if key in one}
        return kept if one.keys() == other.keys() else kept | {VOLATILE_KEY: VOLATILE_VALUE}
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        if _in_fixed_order(one) == _in_fixed_order(other):
            return [*_in_fixed_order(other), VOLATILE_ORDER]
        return list(map(common, one, other))
    if json_in(one) and json_in(other):
        shared = common(json_in(one), json_in(other))
        # If only the order of the keys differs, the lines below find that.
        if shared not in (json_in(other), VOLATILE_VALUE):
            return json.dumps(shared, sort_keys=True)
    if isinstance(one, str) and isinstance(other, str) and one.count("\n") == other.count("\n"):
        lines = zip(one.split("\n"), other.split("\n"), strict=True)
        return "\n".join(mine if mine == theirs else VOLATILE_VALUE for mine, theirs in lines)
    return VOLATILE_VALUE


def _in_fixed_order(entries: list[Any]) -> list[Any]:
    return sorted(entries, key=lambda entry: json.dumps(entry, sort_keys=True))


def _common_side(one: Side, other: Side) -> Side:
    return {
        group: {key: common(one[group].get(key), values.get(key)) for key in values | one[group]}
        for group, values in other.items()
    }
