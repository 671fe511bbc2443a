"""A model of the API server: versioned objects, finalizers and watches."""

import json
from collections import Counter
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from controllers.api.stack import StackStatus
from controllers.stack.record import FINALIZER, Stack
from controllers.stack.workspace.pod_spec import pod_key
from kube.errors import Conflict, NotFound
from kube.objects import ObjectKey

PROGRAM = ObjectKey("ns", "app")


class Program(NamedTuple):
    """The one source. All Stacks share its project, so equal stack names conflict."""

    key: ObjectKey
    version: int
    revision: str
    """This ends in what the program does: works, fails, hangs or empty."""


def key_of(name):
    return ObjectKey("ns", name)


@cache
def _stack_from(name, spec_json):
    metadata = {"namespace": "ns", "name": name, "uid": "", "generation": 1, "resourceVersion": 0}
    return Stack.from_object({"metadata": metadata, "spec": json.loads(spec_json)})


class ApiServer:
    def __init__(self, world):
        self.world = world
        self.objects = {"stacks": {}, "pods": {}, "programs": {}}
        self.stacks, self.pods, self.programs = self.objects.values()
        self.version = 0
        self.specs = {}
        """The spec of every Stack, by uid and generation."""
        self.crd_is_deleted = False
        self._created = Counter()

    def put(self, kind, record, **changes):
        self.version += 1
        record = self.objects[kind][record.key] = replace(record, version=self.version, **changes)
        self.world.notify(kind, record.key, self.version, record)
        return record

    def remove(self, kind, key):
        self.version += 1
        del self.objects[kind][key]
        self.world.notify(kind, key, self.version, None)

    def new_uid(self, name):
        self._created[name] += 1
        return f"{name}{self._created[name]}"

    def publish(self, revision):
        self.version += 1
        self.programs[PROGRAM] = Program(PROGRAM, self.version, revision)
        self.world.notify("programs", PROGRAM, self.version, self.programs[PROGRAM])

    def spec_of(self, stack):
        return self.specs[stack.uid, stack.generation]

    def create_stack(self, name, spec):
        if key_of(name) not in self.stacks and not self.crd_is_deleted:
            spec = {"stack": name, "programRef": {"name": PROGRAM.name}} | spec
            status = StackStatus(observed_generation=-1)
            self._put_spec(name, spec, uid=self.new_uid(name), generation=1, status=status)

    def edit_stack(self, stack, changes):
        if (spec := self.spec_of(stack) | changes) != self.spec_of(stack):
            kept = ("uid", "deleted_at", "finalizers", "request", "status")
            fields = {name: getattr(stack, name) for name in kept}
            self._put_spec(stack.key.name, spec, generation=stack.generation + 1, **fields)

    def delete_stack(self, stack):
        if not stack.finalizers:
            self._remove_stack(stack)
        elif not stack.deleted_at:
            generation = stack.generation + 1
            self.specs[stack.uid, generation] = self.spec_of(stack)
            self.put("stacks", stack, deleted_at=self.world.clock.now, generation=generation)

    def patch_stack(self, seen, **changes):
        """As the manager does it: only if the Stack is still at the version that it saw."""
        stack = self.stacks.get(seen.key)
        if stack is None:
            raise NotFound
        if stack.version != seen.version:
            raise Conflict
        written = self.put("stacks", stack, **changes)
        if "status" in changes:
            self.world.judge.status_written(stack, written)
        if written.deleted_at and FINALIZER not in written.finalizers:
            self._remove_stack(written)
        return written

    def _put_spec(self, name, spec, **fields):
        self.specs[fields["uid"], fields["generation"]] = spec
        given = {field: value for field, value in spec.items() if value is not None}
        self.put("stacks", _stack_from(name, json.dumps(given)), **fields)

    def _remove_stack(self, stack):
        self.world.judge.stack_removed(stack)
        self.remove("stacks", stack.key)
        if pod := self.pods.get(pod_key(stack)):  # The garbage collector does this.
            self.world.node.delete(pod)
