"""The address of each page."""

from urllib.parse import quote, urlencode

from controllers.stack.spec.sources import PROGRAM_KIND, source_name, source_object
from flumi.cluster.objects import StoredStack
from kube.objects import ObjectKey


class Links:
    def __init__(self, root: str) -> None:
        self._root = root

    def overview(self, **query: str) -> str:
        return self._address("", **query)

    def graph(self) -> str:
        return self._address("graph")

    def stack(self, key: ObjectKey) -> str:
        return self._address("stacks", *key)

    def plan(self, stack: ObjectKey, plan_id: str) -> str:
        return self._address("stacks", *stack, "plans", plan_id)

    def run(self, stack: ObjectKey, name: str) -> str:
        return self._address("stacks", *stack, "runs", name)

    def action(self, stack: ObjectKey, name: str, **query: str) -> str:
        return self._address("stacks", *stack, "actions", name, **query)

    def program(self, key: ObjectKey) -> str:
        return self._address("programs", *key)

    def source_of(self, stack: StoredStack) -> str:
        """Only a Program has a page. Any other source leads to the Stacks that use it."""
        source = source_object(stack.spec.origin)
        if source and source.kind == PROGRAM_KIND:
            return self.program(source.key)
        return self.overview(q=source_name(stack.spec.origin, stack.key.namespace) or "") + "#all"

    def static(self, name: str) -> str:
        return self._address("static", name)

    def _address(self, *parts: str, **query: str) -> str:
        path = "/".join([self._root, *(quote(part, safe="") for part in parts)])
        given = {name: value for name, value in query.items() if value}
        return f"{path}?{urlencode(given)}" if given else path
