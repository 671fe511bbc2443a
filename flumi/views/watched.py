"""Shows objects as they change, for `flumi get --watch`."""

from collections.abc import Callable, Sequence

from flumi.cluster.following import ObjectChange
from flumi.cluster.objects import ManagedObject
from flumi.views.listing import as_manifests, as_names, row_of
from flumi.views.tables import Layout, TableRow

_GONE = {"STATE": "Gone", "MESSAGE": "it is deleted, or no longer has the selected labels"}


class WatchedObjects:
    """Gives the text for the first objects, and then for each change."""

    def __init__(
        self, output: str | None, is_wanted: Callable[[ManagedObject], bool], *, namespaces: bool
    ) -> None:
        self._output = output
        self._is_wanted = is_wanted
        self._namespaces = namespaces
        self._layout: Layout | None = None

    def first(self, objects: Sequence[ManagedObject]) -> str:
        wanted = list(filter(self._is_wanted, objects))
        if self._is_table:
            return self._lines([self._row(obj) for obj in wanted])
        return "".join(map(self._document, wanted))

    def change(self, change: ObjectChange) -> str:
        """An object that is no longer wanted is shown once more, so that its last row is true."""
        before, after = change
        latest = after or before
        if latest is None or not any(map(self._is_wanted, filter(None, change))):
            return ""
        if not self._is_table:
            return self._document(latest)
        row = self._row(latest) if after else self._row(latest) | _GONE
        return "" if before and row == self._row(before) else self._lines([row])

    @property
    def _is_table(self) -> bool:
        return self._output in (None, "wide")

    def _row(self, obj: ManagedObject) -> TableRow:
        return row_of(obj, namespaces=self._namespaces, wide=self._output == "wide")

    def _lines(self, rows: list[TableRow]) -> str:
        """The first rows get the heading. It has every column, since a later row may need one."""
        if not rows:
            return ""
        heading = ""
        if self._layout is None:
            self._layout = Layout(rows)
            heading = self._layout.heading()
        return heading + "".join(map(self._layout.line, rows))

    def _document(self, obj: ManagedObject) -> str:
        if self._output == "name":
            return as_names([obj])
        if self._output == "yaml":
            return "---\n" + as_manifests([obj], "yaml", single=True)
        return as_manifests([obj], "json", single=True)
