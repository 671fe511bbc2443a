"""Windows and freezes in the form that the rules read."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from controllers.api.periods import Period
from kube.labels import Selector
from kube.objects import ObjectKey


class Window(NamedTuple):
    name: str
    allows: bool
    period: Period
    reason: str = ""


class Freeze(NamedTuple):
    key: ObjectKey
    version: int
    namespaces: frozenset[str]
    """If this is empty, every namespace is meant."""
    selector: Selector
    window: Window

    def selects(self, namespace: str, labels: Mapping[str, str]) -> bool:
        is_in_namespace = not self.namespaces or namespace in self.namespaces
        return is_in_namespace and self.selector.matches(labels)


class Freezes(NamedTuple):
    """The cluster's Freezes. A manager that lacks their CRD or the right to list them has none."""

    all: Collection[Freeze] = ()
    are_known: bool = True
