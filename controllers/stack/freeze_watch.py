"""Follows the cluster's Freezes, and wakes every Stack when one changes."""

from collections.abc import Callable, Collection

from controllers.api.windows import FREEZES
from controllers.stack.model.windows import Freezes
from controllers.stack.spec.windows import read_freeze
from kube.client import Client
from kube.informer import Informer
from kube.objects import ObjectKey


class FreezeWatch:
    def __init__(
        self,
        client: Client,
        stacks: Collection[ObjectKey],
        wake: Callable[[ObjectKey], None],
        watch_seconds: float,
    ) -> None:
        self._informer = Informer(
            client, FREEZES, read_freeze, watch_seconds=watch_seconds, is_optional=True
        )
        self._stacks = stacks
        self._wake = wake

    async def run(self) -> None:
        with self._informer.listening(self._wake_all):
            await self._informer.run()

    def observe(self) -> Freezes:
        informer = self._informer
        are_known = informer.synced.is_set() or informer.is_refused
        return Freezes(informer.records.values(), are_known)

    def _wake_all(self, *_: object) -> None:
        for key in self._stacks:
            self._wake(key)
