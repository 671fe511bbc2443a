"""Turns steps into the change list that people read. Every part is masked, and bounded in size."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from agent import diffs
from agent.diffs import INPUTS, OPTIONS, OUTPUTS, ResourceChange, ShownValue, ValueChange
from agent.engine.changes import long_text
from agent.engine.changes.comparing import ABSENT, Comparison, Difference, Place
from agent.engine.changes.paths import format_path, overlap
from agent.engine.changes.steps import ResourceStep
from agent.engine.changes.values import UNKNOWN_VALUE, VOLATILE_VALUE, mentions
from agent.redaction import Redactor

MAX_CHARACTERS_PER_STEP = 64_000
_PROPERTIES_PER_STEP = 20
_URN_CHARACTERS = 500
_NAME_CHARACTERS = 100
_PATH_CHARACTERS = 500
_CHARACTERS_AROUND_A_VALUE = 40


def describe(steps: Iterable[ResourceStep], redactor: Redactor) -> list[ResourceChange]:
    """Return the change of each step. Leave out an amendment in which nothing shown changes."""
    changes = (_change_of(step, redactor) for step in steps)
    return [change for change in changes if change.op != diffs.AMEND or change.properties]


def shown_urn(urn: str, redactor: Redactor) -> str:
    return cut(redactor.text(urn), _URN_CHARACTERS)


def _change_of(step: ResourceStep, redactor: Redactor) -> ResourceChange:
    values = list(_value_changes(step, redactor))
    # To list every property of a resource that comes or goes would say nothing.
    comes_or_goes = step.op in ("create", "import", "delete")
    names = [] if comes_or_goes else list(dict.fromkeys(value.name for value in values))
    kept = _first_that_fit(values)
    return ResourceChange(
        op=step.op[:_NAME_CHARACTERS],
        urn=shown_urn(step.urn, redactor),
        properties=tuple(cut(n, _NAME_CHARACTERS) for n in names[:_PROPERTIES_PER_STEP]) or None,
        more_properties=len(names[_PROPERTIES_PER_STEP:]) or None,
        effects=step.effects or None,
        values=kept or None,
        omitted_values=len(values) - len(kept) or None,
    )


def _value_changes(step: ResourceStep, redactor: Redactor) -> Iterator[ValueChange]:
    """Yield the changes to the options, the inputs and the outputs, in that order."""
    comparison = Comparison(redactor, step.named)

    def differences_in(group: str) -> list[Difference]:
        return list(comparison.of_properties(step.old.get(group, {}), step.new.get(group, {})))

    for difference in differences_in(OPTIONS):
        yield _value_change(OPTIONS, difference)
    inputs = differences_in(INPUTS)
    outputs = differences_in(OUTPUTS)
    if step.old and step.op != diffs.AMEND:
        inputs += _known_only_to_provider(step, [*inputs, *outputs], comparison, redactor)
    for difference in inputs:
        forces = any(overlap(difference.place.path, path) for path in step.forcing)
        yield replace(_value_change(INPUTS, difference), forces_replacement=forces or None)
    for difference in outputs:
        yield _value_change(OUTPUTS, difference)


def _known_only_to_provider(
    step: ResourceStep, found: list[Difference], comparison: Comparison, redactor: Redactor
) -> Iterator[Difference]:
    """Yield a difference for each property that the provider names although its input is the same.

    The provider has probably compared the input with the real resource.
    """
    new = step.new.get(INPUTS, {})
    explained = {difference.place.path[0] for difference in found}
    for key in sorted({str(path[0]) for path in step.named}):
        if redactor.text(key) in explained:
            continue
        is_comparable = key in step.actual and key in new
        sides = ({key: step.actual[key]}, {key: new[key]}) if is_comparable else ({}, {})
        named = [
            difference
            for difference in comparison.of_properties(*sides)
            if any(overlap(difference.place.path, path) for path in step.named)
        ]
        yield from named or [Difference(Place((redactor.text(key),)), ABSENT, ABSENT)]


def _value_change(group: str, difference: Difference) -> ValueChange:
    place, old, new, is_secret, is_reformatted = difference
    change = ValueChange(
        group=group,
        path=cut(format_path(place.path), _PATH_CHARACTERS),
        json_path=cut(format_path(place.json_path), _PATH_CHARACTERS) if place.json_path else None,
    )
    if is_reformatted:
        return replace(change, new=ShownValue(marks=(diffs.REFORMATTED,)))
    if is_secret:
        return replace(change, old=_secret_side(old), new=_secret_side(new))
    present = [side for side in (old, new) if side is not ABSENT]
    are_texts = all(isinstance(side, str) and not _marks_of(side) for side in present)
    if are_texts and any(map(long_text.has_several_lines, present)):
        lines, omitted = long_text.line_diff(*(None if s is ABSENT else s for s in (old, new)))
        return replace(change, lines=lines, omitted_lines=omitted or None)
    return replace(change, old=_plain_side(old, new), new=_plain_side(new, old))


def _secret_side(value: Any) -> ShownValue | None:
    if value is ABSENT:
        return None
    stand_ins = {diffs.UNKNOWN: UNKNOWN_VALUE, diffs.VOLATILE: VOLATILE_VALUE}
    more = (mark for mark, stand_in in stand_ins.items() if mentions(value, stand_in))
    return ShownValue(marks=(diffs.SECRET, *more))


def _plain_side(value: Any, other: Any) -> ShownValue | None:
    if value is ABSENT:
        return None
    if marks := _marks_of(value):
        return ShownValue(marks=marks)
    if isinstance(value, str):
        text = value.replace(VOLATILE_VALUE, "(volatile)")
        return long_text.excerpt(text, other if isinstance(other, str) else "")
    return ShownValue(value={} if isinstance(value, dict) else value)  # A map here has no entries.


def _marks_of(value: Any) -> tuple[str, ...]:
    if value == UNKNOWN_VALUE:
        return (diffs.UNKNOWN,)
    return (diffs.VOLATILE,) if value == VOLATILE_VALUE else ()


def _first_that_fit(values: list[ValueChange]) -> tuple[ValueChange, ...]:
    room = MAX_CHARACTERS_PER_STEP
    for count, value in enumerate(values):
        sides = (str(side.value) for side in (value.old, value.new) if side)
        texts = (value.path, value.json_path or "", *sides, *(value.lines or ()))
        room -= sum(map(len, texts)) + _CHARACTERS_AROUND_A_VALUE
        if room < 0:
            return tuple(values[:count])
    return tuple(values)


def cut(text: str, length: int) -> str:
    text = text.encode(errors="replace").decode()
    return text if len(text) <= length else f"{text[: length - 3]}..."
