"""Reads a Stack's windows, and Freeze objects."""

from collections.abc import Iterator
from contextlib import suppress

from controllers.api.periods import InvalidPeriod, Period
from controllers.api.stack_spec import StackSpec
from controllers.api.windows import FREEZES, MAX_WINDOWS, FreezeSpec
from controllers.stack.model.windows import Freeze, Window
from fileserver.errors import Diagnostic
from kube.labels import Selector
from kube.objects import Json, ObjectKey

_WINDOWS = ("spec", "windows")


def window_problems(spec: StackSpec) -> Iterator[Diagnostic]:
    windows = spec.windows or []
    if len(windows) > MAX_WINDOWS:
        yield Diagnostic.about(_WINDOWS, f"has more than {MAX_WINDOWS} entries")
    for index, window in enumerate(windows[:MAX_WINDOWS]):
        try:
            Period.parse(window)
        except InvalidPeriod as error:
            yield Diagnostic.about((*_WINDOWS, str(index), error.field), error.problem)


def windows_of(spec: StackSpec) -> tuple[Window, ...]:
    """Return the valid windows. Any other makes the spec invalid, so that nothing runs."""
    windows = []
    for window in (spec.windows or [])[:MAX_WINDOWS]:
        with suppress(InvalidPeriod):
            windows.append(Window(window.name, window.type == "Allow", Period.parse(window)))
    return tuple(windows)


def read_freeze(obj: Json) -> Freeze:
    """Read a Freeze. If its time cannot be read, it applies at all times."""
    key = ObjectKey.of(obj)
    spec = FreezeSpec.model_validate(obj["spec"])
    name = f"{FREEZES.kind}/{key.name}"
    try:
        window = Window(name, False, Period.parse(spec), " ".join((spec.reason or "").split()))
    except InvalidPeriod as error:
        window = Window(name, False, Period(), f"it applies at all times, since spec.{error}")
    return Freeze(
        key=key,
        version=int(obj["metadata"]["resourceVersion"]),
        namespaces=frozenset(spec.namespaces or ()),
        selector=Selector.of(obj["spec"].get("selector") or {}),
        window=window,
    )
