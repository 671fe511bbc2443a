"""A model of the API server: versioned objects, finalizers and watches."""

import json
import re
from collections import Counter
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from controllers.api.annotations import Annotations
from controllers.api.stack import FINALIZER, StackStatus
from controllers.stack.config_watches import Version
from controllers.stack.spec.resolve import read_stack
from kube.errors import Conflict, NotFound
from kube.objects import ObjectKey

PROGRAM, SECRET = ObjectKey("ns", "app"), ObjectKey("ns", "cloud")

_NEW = StackStatus(observed_generation=-1)
_KEPT_BY_AN_EDIT = ("uid", "created_at", "deleted_at", "finalizers", "status", "annotations")


class Program(NamedTuple):
    """The one source. All Stacks share its project, so equal stack names conflict."""

    key: ObjectKey
    version: int
    revision: str
    """This ends in what the program does: works, fails, hangs, empty or incomplete."""


def files_of(revision):
    """Revisions such as 2-works and 2-+3-works differ only in files that no Stack depends on."""
    return re.sub(r"\+\d+-", "", revision)


def key_of(name):
    return ObjectKey("ns", name)


@cache
def _stack_from(name, spec_json):
    metadata = {"namespace": "ns", "name": name, "uid": "", "generation": 1, "resourceVersion": 0}
    return read_stack({"metadata": metadata, "spec": json.loads(spec_json)})


class ApiServer:
    def __init__(self, world):
        self.world = world
        self.objects = {"stacks": {}, "pods": {}, "programs": {}, "secrets": {}}
        self.stacks, self.pods, self.programs, self.labelled_secrets = self.objects.values()
        self.version = 0
        self.stacks_changed_at = 0
        self.specs = {}
        """The spec of every Stack, by uid and generation."""
        self.crd_is_deleted = False
        self.secret_version, self.secret_written_at = 1, 0
        self.secret_version_at = {}
        """The Secret's version when each revision, generation and request came to be."""
        self.outputs_secrets = {}
        """The content of each Stack's outputs Secret, by the Stack's name."""
        self._created = Counter()
        self._deleted_since = {}

    def put(self, kind, record, **changes):
        self.version += 1
        record = self.objects[kind][record.key] = replace(record, version=self.version, **changes)
        if kind == "stacks":
            self.stacks_changed_at = self.world.clock.now
            self.world.judge.ever_named.update(record.annotations.take_over_from)
            for change in (record.generation, record.annotations.reconcile_request):
                self.secret_version_at.setdefault((record.uid, change), self.secret_version)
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
        self.secret_version_at[revision] = self.secret_version
        self.programs[PROGRAM] = Program(PROGRAM, self.version, revision)
        self.world.notify("programs", PROGRAM, self.version, self.programs[PROGRAM])

    def publish_other_files(self, number):
        if program := self.programs.get(PROGRAM):
            self.publish(files_of(program.revision).replace("-", f"-+{number}-"))

    def write_secret(self, has_label):
        if has_label:
            self.version += 1
            self.secret_written_at = self.version
            self.labelled_secrets[SECRET] = Version(SECRET, self.version)
            self.world.notify("secrets", SECRET, self.version, self.labelled_secrets[SECRET])
        elif self.labelled_secrets:
            self.remove("secrets", SECRET)

    def rotate_secret(self):
        self.secret_version += 1
        self.write_secret(bool(self.labelled_secrets))

    def spec_of(self, stack):
        return self.specs[stack.uid, stack.generation]

    def wish_at(self, uid, generation):
        """What the Stack asked for at that generation. Being suspended is no part of it."""
        spec = self.specs.get((uid, generation), {}) | {"suspend": None}
        is_deleted = generation >= self._deleted_since.get(uid, generation + 1)
        return uid, is_deleted, json.dumps({k: v for k, v in sorted(spec.items()) if v is not None})

    def records_of(self, stack):
        """Tell for each StackRun whether it has an owner. Some installations can keep none."""
        has_run = any(run.stack_uid == stack.uid for run in self.world.judge.runs.values())
        has_record = has_run and self.world.history.seed % 2
        return [stack.uid not in self.world.judge.orphaned] if has_record else []

    def create_stack(self, name, spec, status=_NEW, **annotations):
        if key_of(name) not in self.stacks and not self.crd_is_deleted:
            spec = {"stack": name, "programRef": {"name": PROGRAM.name}} | spec
            fields = {"uid": self.new_uid(name), "created_at": self.world.clock.now}
            self._put_spec(
                name,
                spec,
                generation=1,
                status=status,
                **fields,
                annotations=Annotations(**annotations),
            )

    def edit_stack(self, stack, changes):
        if (spec := self.spec_of(stack) | changes) != self.spec_of(stack):
            fields = {name: getattr(stack, name) for name in _KEPT_BY_AN_EDIT}
            self._put_spec(stack.key.name, spec, generation=stack.generation + 1, **fields)

    def delete_stack(self, stack, orphan=False):
        if not stack.finalizers:
            self._remove_stack(stack)
        elif not stack.deleted_at:
            generation = self._deleted_since[stack.uid] = stack.generation + 1
            self.specs[stack.uid, generation] = self.spec_of(stack)
            self.world.judge.stack_deleted(stack, orphan)
            changes = {"deleted_at": self.world.clock.now, "generation": generation}
            if orphan:  # The garbage collector frees the pod, and then removes its finalizer.
                self.put("stacks", stack, **changes, finalizers=(*stack.finalizers, "orphan"))
                if pod := self.pods.get(stack.pod_key):
                    self.put("pods", pod, has_owner=False)
            self.put("stacks", stack, **changes)

    def restore_stack(self, stack, with_status):
        """The object is lost, and comes back from a backup with a new uid."""
        self.remove("stacks", stack.key)
        if pod := self.pods.get(stack.pod_key):
            self.world.node.delete(pod)
        status = stack.status if with_status else _NEW
        self.create_stack(stack.key.name, self.spec_of(stack), status)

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
        if pod := self.pods.get(stack.pod_key):  # The garbage collector does this.
            self.world.node.delete(pod)
