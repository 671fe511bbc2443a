"""Gathers an Observation from the caches, and wakes each Stack that a change concerns."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from controllers.api.stack import Identity
from controllers.stack.memory import Memory
from controllers.stack.model.actions import LoadProject, SelectStack
from controllers.stack.model.observation import (
    Cascade,
    Crd,
    Installation,
    LastAction,
    Neighbours,
    Observation,
)
from controllers.stack.model.pod import Pod
from controllers.stack.model.results import ProjectLoaded, StackSelected
from controllers.stack.model.source import Resolution
from controllers.stack.model.stack import Stack
from controllers.stack.rules.dependencies import with_their_producers
from controllers.stack.rules.ownership.identity import short_name
from controllers.stack.rules.status.ownership import as_claim
from kube.objects import ObjectKey
from kube.store import Index, Store

_ENTRIES_KEPT = 1000

K = TypeVar("K")
V = TypeVar("V")


class Observer:
    def __init__(
        self,
        stacks: Store[Stack],
        pods: Store[Pod],
        resolve_source: Callable[[Stack], Resolution],
        project_of: Callable[[Stack], str | None],
        memory: Memory,
        wake: Callable[[ObjectKey], None],
    ) -> None:
        self._stacks = stacks.records
        self._pods = pods.records
        self._resolve_source = resolve_source
        self._project_of = project_of
        self._memory = memory
        self._wake = wake
        self._by_prerequisite = Index[Stack, ObjectKey](lambda stack: stack.spec.stacks_needed)
        self._by_producer = Index[Stack, ObjectKey](lambda stack: stack.producers)
        self._by_claim = Index[Stack, tuple[str, str]](_claimed_names)
        self._by_stack_name = Index[Stack, str](_stack_names)
        self._deleted_by_stack_name = Index[Stack, str](_stack_names_if_deleted)
        self._by_former_owner = Index[Stack, ObjectKey](_former_owners)
        self._cascades: dict[str, Cascade] = {}
        self._dead_pods: dict[str | None, Pod] = {}
        self._holders_of_departed: dict[ObjectKey, str] = {}

    def note_stack(self, key: ObjectKey, old: Stack | None, new: Stack | None) -> None:
        """Take in a change to a Stack, and wake it and every Stack that may be waiting for it."""
        for index in (
            self._by_prerequisite,
            self._by_producer,
            self._by_claim,
            self._by_stack_name,
            self._deleted_by_stack_name,
            self._by_former_owner,
        ):
            index.update(key, old, new)
        if old and not (new and new.uid == old.uid):
            self._note_departure(old)
        if new and new.deleted_at:
            self._note_deletion(old, new)

        self.note_input(key)
        concerned = list(old.spec.stacks_needed) if old else []
        if new:
            concerned += sorted(_former_owners(new))
        if new and _may_have_become_a_rival(old, new):
            for name in _stack_names(new):
                concerned += self._deleted_by_stack_name[name]
        for each in concerned:
            self._wake(each)

    def note_input(self, key: ObjectKey) -> None:
        """Wake a Stack whose input has changed, and every Stack that may be waiting for it.

        A dependent reads that input too. The status alone would miss a change that is soon undone.
        """
        for each in (key, *self._waiting_for(key)):
            self._wake(each)

    def _note_departure(self, gone: Stack) -> None:
        self._cascades.pop(gone.uid, None)
        if gone.status.dead_lock_holder:
            _remember(self._holders_of_departed, gone.key, gone.status.dead_lock_holder)

    def _note_deletion(self, old: Stack | None, deleted: Stack) -> None:
        # The garbage collector removes this finalizer, and may do so before the next pass.
        if "orphan" in deleted.finalizers:
            self._cascades[deleted.uid] = Cascade.ORPHAN
        elif old and old.uid == deleted.uid and not old.deleted_at:
            self._cascades[deleted.uid] = Cascade.DELETE

    def _waiting_for(self, key: ObjectKey) -> list[ObjectKey]:
        """Return the dependents of the Stack, and those of every Stack that its outputs reach."""
        reached = [key]
        known = {key}
        for producer in reached:
            readers = [reader for reader in self._by_producer[producer] if reader not in known]
            known.update(readers)
            reached += readers
        return [dependent for each in reached for dependent in self._by_prerequisite[each]]

    def note_pod(self, _: ObjectKey, old: Pod | None, new: Pod | None) -> None:
        if (pod := new or old) and pod.preview:
            return
        if new and new.agent_is_dead:  # The pod may be deleted before the next pass looks at it.
            _remember(self._dead_pods, new.uid, new)
        for pod in filter(None, (old, new)):
            self._wake(pod.stack)
        if old and old.holds_slot and not (new and new.holds_slot):
            self._memory.slots.wake_queue()

    def observe(
        self,
        stack: Stack,
        installation: Installation,
        crd: Crd,
        records_have_owner: Sequence[bool],
        now: float,
        random: float,
    ) -> Observation:
        last_action = self._memory.last_action_of(stack)
        run = stack.status.current_update
        pod = self._pods.get(stack.pod_key)
        return Observation(
            stack=stack,
            source=self._resolve_source(stack),
            pod=pod,
            dead_pod=self._dead_pods.get(run.pod_uid) if run else None,
            last_action=last_action,
            neighbours=self._neighbours_of(stack, last_action),
            capacity=self._memory.slots.capacity_for(stack.key),
            installation=installation,
            crd=crd,
            now=now,
            random=random,
            cascade=self._cascade_of(stack, pod, records_have_owner),
        )

    def _cascade_of(
        self, stack: Stack, pod: Pod | None, records_have_owner: Sequence[bool]
    ) -> Cascade:
        """Tell how the Stack was deleted.

        An orphaning deletion takes the owner from the Stack's pod and records, for good.
        """
        dependents_have_owner = list(records_have_owner)
        if pod and (not pod.has_owner or pod.created_at < (stack.deleted_at or 0)):
            dependents_have_owner.append(pod.has_owner)
        if not all(dependents_have_owner):
            return Cascade.ORPHAN
        shown = Cascade.DELETE if dependents_have_owner else Cascade.UNKNOWN
        return self._cascades.get(stack.uid, shown)

    def _neighbours_of(self, stack: Stack, last_action: LastAction | None) -> Neighbours:
        stacks = self._stacks
        before = with_their_producers(stacks, stack.spec.stacks_needed)
        sources = {key: self._resolve_source(stacks[key]) for key in before}
        names = _stack_names_if_deleted(stack)
        namesakes = {key for name in names for key in self._by_stack_name[name]}

        def others(keys: Iterable[ObjectKey]) -> list[Stack]:
            return [stacks[key] for key in sorted(keys) if key != stack.key and key in stacks]

        return Neighbours(
            stacks=stacks,
            prerequisite_sources=sources,
            dependents=self._by_prerequisite[stack.key],
            claims=self._claims_near(last_action),
            takers=others(self._by_former_owner[stack.key]),
            former_owners=others(_former_owners(stack)),
            starting=self._memory.starting,
            namesakes=others(namesakes),
            projects={key: self._project_of(stacks[key]) for key in namesakes if key in stacks},
            dead_lock_holders=self._dead_holders_before(stack),
        )

    def _dead_holders_before(self, stack: Stack) -> list[str]:
        """Return the dead lock holders that the Stacks which this one replaces have recorded."""
        keys = sorted(_former_owners(stack) - {stack.key})
        recorded = [self._stacks[k].status.dead_lock_holder for k in keys if k in self._stacks]
        recorded += map(self._holders_of_departed.get, (*keys, stack.key))
        return [holder for lines in recorded if lines for holder in lines.splitlines()]

    def _claims_near(self, last_action: LastAction | None) -> list[tuple[ObjectKey, Identity]]:
        """Return the claims that may be on the Pulumi stack which the last step has found."""
        match last_action:
            case LastAction(LoadProject(_, request), ProjectLoaded(project)):
                names = _names(project.name, request.spec.stack)
            case LastAction(SelectStack(identity=identity), StackSelected()):
                names = _names(identity.project, identity.stack)
            case _:
                return []
        stored = ((key, self._stacks[key].status.identity) for key in self._by_claim[names])
        return [(key, claim) for key, claim in stored if claim] + self._memory.unwritten_claims()


def _remember(records: dict[K, V], key: K, value: V) -> None:
    """Store the value, and forget the oldest one if there are too many."""
    records[key] = value
    if len(records) > _ENTRIES_KEPT:
        del records[next(iter(records))]


def _claimed_names(stack: Stack) -> list[tuple[str, str]]:
    claim = as_claim(stack.status.identity)
    return [_names(claim.project, claim.stack)] if claim else []


def _names(project: str, stack_name: str) -> tuple[str, str]:
    return project, short_name(stack_name)


def _stack_names(stack: Stack) -> set[str]:
    claim = as_claim(stack.status.identity)
    return {short_name(claim.stack if claim else stack.spec.stack_name)}


def _stack_names_if_deleted(stack: Stack) -> set[str]:
    return _stack_names(stack) if stack.deleted_at else set()


def _may_have_become_a_rival(old: Stack | None, new: Stack) -> bool:
    """Tell whether the change may show that a live Stack wants a deleted one's Pulumi stack."""

    def evidence(stack: Stack) -> object:
        return stack.uid, stack.generation, stack.status.identity, stack.status.conflict

    return not new.deleted_at and (old is None or evidence(old) != evidence(new))


def _former_owners(stack: Stack) -> set[ObjectKey]:
    return {ObjectKey(*name.split("/", 1)) for name in stack.annotations.take_over_from}
