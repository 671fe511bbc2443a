from fileserver.superseded import SupersededPrograms
from tests.support.serving import KEY, Clock, program


def test_a_superseded_program_is_kept_for_sixty_seconds():
    clock = Clock()
    superseded = SupersededPrograms(clock=clock)
    superseded.note_change(KEY, program(1), program(2))
    clock.now = 59
    superseded.note_change(KEY, program(2), program(3))
    assert superseded.versions_of(KEY) == [program(2), program(1)]
    clock.now = 60
    assert superseded.versions_of(KEY) == [program(2)]


def test_superseded_programs_are_bounded_and_go_with_their_object():
    superseded = SupersededPrograms(capacity=50_000)
    for seed in range(10):
        superseded.note_change(KEY, program(seed, 10_000), program(seed + 1, 10_000))
    assert superseded.versions_of(KEY) == [program(9, 10_000), program(8, 10_000)]
    superseded.note_change(KEY, program(10), program(11, uid="created again"))
    assert superseded.versions_of(KEY) == []
