"""What one Stack has decided is known to the others before its status is written."""

from dataclasses import replace

from controllers.stack.memory import Memory
from controllers.stack.model.decision import Decision
from controllers.stack.rules.decide import decide
from controllers.stack.workspace.slots import Slots
from tests.support.observations import deployed, observe, selected, stack


def test_a_claim_is_held_until_the_cache_shows_whether_it_was_stored():
    memory, subject = Memory(Slots(1, [], lambda key: None)), stack(status=deployed())
    memory.reserve(subject, Decision(claim=subject.status.identity))
    memory.reserve(subject, Decision())
    assert memory.unwritten_claims() == [(subject.key, subject.status.identity)]
    memory.reserve(replace(subject, version=2), Decision())
    assert memory.unwritten_claims() == []


def test_a_stack_is_starting_a_run_until_its_next_decision():
    memory, subject = Memory(Slots(1, [], lambda key: None)), stack()
    memory.reserve(subject, decide(selected(observe(subject))))
    assert memory.starting == {subject.key}
    memory.reserve(subject, Decision())
    assert memory.starting == set()
