"""A change to one Stack wakes the others that it concerns, and no more."""

from dataclasses import replace
from types import SimpleNamespace

from controllers.stack.observe import Observer
from tests.support.observations import deployed, stack

DELETED = stack("deleted", deployed(), deleted=True, destroyOnFinalize=True, suspend=True)


def is_woken_by(old, new):
    """Tell whether that change to another Stack wakes the deleted one."""
    woken = []
    store = SimpleNamespace(records={})
    observer = Observer(store, store, None, None, None, woken.append)
    for known in filter(None, (DELETED, old)):
        observer.note_stack(known.key, None, known)
    woken.clear()
    observer.note_stack(new.key, old, new)
    return DELETED.key in woken


def test_a_deleted_stack_is_woken_by_a_stack_that_may_want_its_pulumi_stack():
    assert is_woken_by(None, stack())
    assert is_woken_by(stack(stack="other"), stack(generation=2))
    assert is_woken_by(stack(), stack(status=deployed()))


def test_a_deleted_stack_sleeps_through_other_changes():
    settled = stack(status=deployed())
    assert not is_woken_by(settled, replace(settled, version=2))
    assert not is_woken_by(None, stack(stack="other"))
    assert not is_woken_by(None, stack(deleted=True))
