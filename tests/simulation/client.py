"""Stands in for `kube.client.Client`. A request reaches the model API server in a later step."""

import orjson

from controllers.api.stack import STACKS
from controllers.api.stack_diff import STACK_DIFFS
from controllers.api.stack_run import STACK_RUNS
from controllers.api.windows import FREEZES
from kube.client import Client
from kube.errors import Conflict, Forbidden, KubeError, Unavailable
from kube.objects import PODS
from tests.simulation.admission import FalseName
from tests.simulation.api_server import has_labels, uid_of
from tests.simulation.faults import (
    OTHER_REQUEST,
    PATCH,
    POD_CREATION,
    POD_DELETION,
    RECORD_REQUEST,
    STATUS_WRITE,
)
from tests.simulation.watch import OpenWatch

_READ = "read"
_USER_NAME = "system:serviceaccount:flumi:flumi"
_OWN_USER = {"status": {"userInfo": {"username": _USER_NAME}}}


class ModelClient:
    def __init__(self, world, loop):
        self._world = world
        self._api = world.api
        self._loop = loop
        self.watches = []

    patch = Client.patch

    def for_metadata(self):
        return self

    async def get(self, resource, key):
        return await self._send(_READ, resource, self._api.get, key)

    async def create(self, resource, obj):
        kind = POD_CREATION if resource is PODS else OTHER_REQUEST
        return await self._send(kind, resource, self._create, _as_sent(obj))

    async def delete(self, resource, key, uid):
        kind = POD_DELETION if resource is PODS else OTHER_REQUEST
        return await self._send(kind, resource, self._api.delete, key, uid)

    async def json_patch(self, resource, key, operations, subresource="", strict=False):
        if subresource:
            kind = STATUS_WRITE
        else:
            kind = PATCH if resource in (STACKS, PODS) else OTHER_REQUEST
        patched = await self._send(kind, resource, self._json_patch, key, _as_sent(operations))
        return patched["metadata"]

    async def merge_patch(self, resource, key, changes):
        return await self._send(PATCH, resource, self._merge_patch, key, _as_sent(changes))

    async def try_patch(self, resource, key, changes, subresource=""):
        if subresource:
            await self.get(resource, key)
        else:
            await self._send(PATCH, resource, self._try_annotations, key, _as_sent(changes))

    async def list_metadata(self, resource, namespace, labels, since):
        page = await self._send(_READ, resource, self._list, namespace, labels)
        return [obj["metadata"] for obj in page["items"]]

    async def list_pages(self, resource, namespace, labels):
        yield await self._send(_READ, resource, self._list, namespace, labels)

    async def watch(self, resource, namespace, labels, version, seconds):
        watch = OpenWatch(self._world, self._loop, resource, labels, version)
        self.watches.append(watch)
        try:
            while True:
                for event in await watch.next_events():
                    yield event
        finally:
            self.watches.remove(watch)
            watch.close()

    def _send(self, kind, resource, handle, *arguments):
        """Return the future of the reply. A request arrives even if its sender dies meanwhile."""
        future = self._loop.create_future()
        if resource in (STACK_RUNS, STACK_DIFFS):
            kind = RECORD_REQUEST
        if not self._loop.is_closed():
            self._world.clock.soon(self._arrive, future, kind, resource, handle, arguments)
        return future

    def _arrive(self, future, kind, resource, handle, arguments):
        world = self._world
        if kind == STATUS_WRITE:
            world.judge.status_writes += 1
        try:
            world.faults.raise_if_refused(kind)
            answer = handle(resource, *arguments)
            if world.faults.is_reply_lost(_kind_of_reply(kind)):
                raise Unavailable("the reply was lost")
        except KubeError as error:
            world.clock.say("a %s fails: %s", kind, error)
            answer = error.with_traceback(None)
            if kind == RECORD_REQUEST and isinstance(error, Forbidden | Unavailable):
                self._report_failed_record(resource, handle, *arguments)
        if handle == self._try_annotations:
            world.judge.signatures.probe_ended(arguments[0], isinstance(answer, FalseName))
        self._loop.reply(future, answer)

    def _report_failed_record(self, resource, handle, subject, *_):
        judge = self._world.judge
        checks = judge.records if resource is STACK_RUNS else judge.diffs
        if handle == self._create:
            checks.request_failed(subject["metadata"]["name"])
        elif handle == self._api.delete:
            checks.request_failed(subject.name)

    def _create(self, resource, obj):
        if resource.kind == "SelfSubjectReview":
            return _OWN_USER
        return self._api.create(resource, obj)

    def _try_annotations(self, resource, key, changes):
        obj = self._api.get(resource, key)
        self._world.policy.admit(obj, changes["metadata"]["annotations"], _USER_NAME)

    def _list(self, resource, namespace, labels):
        if resource is FREEZES:
            self._world.freezes.raise_if_not_listed()
        items = [obj for obj in self._api.objects(resource).values() if has_labels(obj, labels)]
        return {"metadata": {"resourceVersion": str(self._api.version)}, "items": items}

    def _json_patch(self, resource, key, operations):
        old = self._api.get(resource, key)
        obj = old
        for operation in operations:
            path = [part.replace("~1", "/") for part in operation["path"].split("/")[1:]]
            if operation["op"] == "add":
                obj = _with_value(obj, path, operation["value"])
            elif _value_at(obj, path) != operation["value"]:
                raise KubeError(f"the test of {operation['path']} failed")
        if obj["metadata"]["resourceVersion"] != old["metadata"]["resourceVersion"]:
            raise Conflict(f"{resource.plural} {key} has changed")
        return self._api.update(resource, obj)

    def _merge_patch(self, resource, key, changes):
        old = self._api.get(resource, key)
        obj = _merged(old, changes)
        if uid_of(obj) != uid_of(old):
            raise Conflict(f"{resource.plural} {key} has another uid")
        return self._api.update(resource, obj)


def _kind_of_reply(kind):
    return kind if kind in (STATUS_WRITE, RECORD_REQUEST, _READ) else OTHER_REQUEST


def _as_sent(body):
    return orjson.loads(orjson.dumps(body))


def _with_value(node, path, value):
    first, *rest = path
    return node | {first: _with_value(node[first], rest, value) if rest else value}


def _value_at(node, path):
    try:
        for part in path:
            node = node[int(part)] if isinstance(node, list) else node[part]
    except LookupError:
        return None
    return node


def _merged(node, changes):
    merged = dict(node)
    for name, value in changes.items():
        if value is None:
            merged.pop(name, None)
        elif isinstance(value, dict):
            merged[name] = _merged(node.get(name, {}), value)
        else:
            merged[name] = value
    return merged
