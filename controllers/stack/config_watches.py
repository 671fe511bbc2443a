"""Follows the Secrets and ConfigMaps that have Flux's label, and wakes the Stacks that use them.

It asks for metadata only, and keeps only each object's name and version.
"""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from controllers.stack.model.observation import Configs
from controllers.stack.model.spec import Config
from controllers.stack.model.stack import Stack
from kube.client import Client
from kube.informer import Informer
from kube.objects import CONFIG_MAPS, SECRETS, Json, ObjectKey, Resource
from kube.store import Index

WATCH_LABEL = "reconcile.fluxcd.io/watch=Enabled"


class ConfigVersion(NamedTuple):
    key: ObjectKey
    version: int

    @classmethod
    def from_object(cls, obj: Json) -> "ConfigVersion":
        return cls(ObjectKey.of(obj), int(obj["metadata"]["resourceVersion"]))


class ConfigWatches:
    def __init__(
        self,
        stacks: Mapping[ObjectKey, Stack],
        in_every_pod: tuple[Config, ...],
        wake: Callable[[ObjectKey], None],
    ) -> None:
        self._stacks = stacks
        self._in_every_pod = in_every_pod
        self._wake = wake
        self._informers: dict[Resource, Informer[ConfigVersion]] = {}
        self._versions: dict[tuple[str, Config], int] = {}
        self._users = Index[Stack, tuple[str, Config]](self._used_by)

    def add_informers(self, client: Client, namespace: str, watch_seconds: float) -> None:
        """Prepare the watches of Secrets and ConfigMaps. Without this call, none is watched."""
        for resource in (SECRETS, CONFIG_MAPS):
            self._informers[resource] = Informer(
                client,
                resource,
                ConfigVersion.from_object,
                namespace=namespace,
                labels=WATCH_LABEL,
                watch_seconds=watch_seconds,
                metadata_only=True,
            )

    def start(self, tasks: asyncio.TaskGroup) -> None:
        for resource, informer in self._informers.items():
            tasks.create_task(self._follow(resource, informer), name=f"{resource.kind}-informer")

    def observe(self) -> Configs:
        unlisted = [each for each in self._informers.values() if not each.synced.is_set()]
        problem = unlisted[0].problem if unlisted else ""
        return Configs(
            versions=self._versions,
            in_every_pod=self._in_every_pod,
            are_listed=not unlisted,
            list_problem=problem,
        )

    def note_stack(self, key: ObjectKey, old: Stack | None, new: Stack | None) -> None:
        self._users.update(key, old, new)

    def note_change(self, kind: str, key: ObjectKey, _: object, new: ConfigVersion | None) -> None:
        """Keep the object's new version, and wake the Stacks that use it."""
        place = (key.namespace, Config(kind, key.name))
        if new:
            self._versions[place] = new.version
        else:
            del self._versions[place]
        for user in self._users[place]:
            self._wake(user)

    def _used_by(self, stack: Stack) -> list[tuple[str, Config]]:
        return [
            (stack.key.namespace, each) for each in (*stack.spec.configs_used, *self._in_every_pod)
        ]

    async def _follow(self, resource: Resource, informer: Informer[ConfigVersion]) -> None:
        with informer.listening(partial(self.note_change, resource.kind)):
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(informer.run())
                await informer.synced.wait()
                for key in self._stacks:  # Their conditions may still say that the list failed.
                    self._wake(key)
