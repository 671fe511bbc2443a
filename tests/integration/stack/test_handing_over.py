"""Only the steps in docs/stacks/ownership.md hand a stack over, and they keep the resources."""

import pytest

from tests.support.cluster import unique
from tests.support.manager import Manager
from tests.support.projects import file_resource
from tests.support.stacks import WITH_STACKS, stacks_in

TAKE_OVER_FROM = "pulumi.com/take-over-from"


def changes_of_first_success(stacks, name):
    return stacks.ready(name)["history"][0]["changes"]


def test_a_rename_stops_both_stacks_until_the_advice_is_followed(stacks):
    program = stacks.program()
    stacks.ready(old := stacks.create(program))
    new = stacks.create(program)
    stacks.delete(old)
    advice = stacks.reason(old, "DestroyBlocked", new)
    stacks.follow_advice(advice, TAKE_OVER_FROM)
    assert new in stacks.skipped_destroy(old)
    assert changes_of_first_success(stacks, new) == {"same": 2}
    assert stacks.pulumi_runs() == 2


@pytest.mark.long
def test_a_stack_that_names_the_backend_in_another_way_waits_even_when_the_owner_is_gone(stacks):
    program = stacks.program()
    stacks.ready(owner := stacks.create(program, destroyOnFinalize=False))
    stacks.delete(owner)
    stacks.gone(owner)
    (stacks.folder / "link").symlink_to("state")
    twin = stacks.create(program, backend=f"file://{stacks.folder}/link")
    stacks.reason(twin, "IdentityConflict", owner)
    stacks.delete(twin)
    assert owner in stacks.skipped_destroy(twin)

    stacks.create(program, owner)  # This is how a backup without a status restores it.
    assert changes_of_first_success(stacks, owner) == {"same": 2}


@pytest.mark.long
def test_a_stack_moves_to_another_installation_and_the_old_one_cannot_destroy_it(
    own_stacks, cluster, start_manager, cleanup, tmp_path
):
    """Two managers, each with its own namespace and identity, stand in for two clusters."""
    here, name = own_stacks, unique("stack")
    start_manager(WITH_STACKS)
    (tmp_path / "there").mkdir()
    there = cleanup.enter_context(stacks_in(cluster.namespace(), tmp_path / "there"))
    Manager(cluster.sandbox, cleanup, f"--namespace={there.namespace.name}", WITH_STACKS)
    program = here.program()
    here.ready(here.create(program, name))

    resources = {"file": file_resource(tmp_path / program, "one")}
    there.namespace.create(program, program={"resources": resources})
    former = {TAKE_OVER_FROM: f"{here.namespace.name}/{name}"}
    there.create(program, name, former, backend=here.backend)
    assert changes_of_first_success(there, name) == {"same": 2}

    here.delete(name)
    advice = here.reason(name, "DestroyBlocked", f"{there.namespace.name}/{name}")
    here.follow_advice(advice, "destroyOnFinalize")
    here.gone(name)
    assert here.content(program) == "one"
