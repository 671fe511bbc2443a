"""Neither an upgrade from the first release nor an uninstall disturbs what is deployed."""

from tests.kubelet.images import RELEASED
from tests.support.releases import FIRST_RELEASE, unpack_release


def test_uninstalling_destroys_nothing_and_a_new_installation_carries_on(release, stacks):
    program = stacks.program()
    name = stacks.create(program)
    before = stacks.ready(name)
    release.uninstall()
    assert (stacks.get(name)["status"], stacks.content(program)) == (before, "one")
    release.install()
    stacks.rewrite(program, "two")
    assert len(stacks.ready(name, program)["history"]) == 2
    assert stacks.content(program) == "two"


def test_an_upgrade_during_a_run_records_that_run_once(release, bare_stacks, tmp_path):
    stacks = bare_stacks
    release.uninstall()
    release.install(
        unpack_release(FIRST_RELEASE, tmp_path / "source") / "manifests/chart", RELEASED
    )
    program, gate = stacks.waiting_program()
    name = stacks.create(program)
    with gate.reached():
        run = stacks.in_flight(name)["currentUpdate"]["name"]
        release.install()
    history = stacks.ready(name)["history"]
    assert [(each["name"], each["state"]) for each in history] == [(run, "succeeded")]
    assert (stacks.content("first"), stacks.content("second")) == ("gate", "after ")
    stacks.delete(name)
    stacks.gone(name)
    assert (stacks.content("first"), stacks.content("second")) == (None, None)
