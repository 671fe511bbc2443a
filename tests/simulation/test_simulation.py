"""The rules keep every invariant, and the simulation notices when a rule is broken."""

import inspect
import sys
import textwrap

import pytest

from controllers.stack.model.stack import Stack
from controllers.stack.rules import hold, rest, schedule
from controllers.stack.rules.deletion import doubts, release, successors
from controllers.stack.rules.inputs import config_from, rotation
from controllers.stack.rules.ownership import claims
from controllers.stack.rules.run import following, path_filter, results, starting
from controllers.stack.rules.status import ownership, plan, unfinished
from controllers.stack.rules.workspace import image_choice, omissions, reuse, steps
from controllers.stack.run import requests
from controllers.stack.sources.sharing import Sharing
from controllers.stack.workspace.slots import Slots
from tests.simulation import input_checks, invariants
from tests.simulation.search import explain, first_finding

HISTORIES, BATCH = 3000, 250


@pytest.mark.parametrize("first", range(0, HISTORIES, BATCH))
def test_every_invariant_holds(first):
    if finding := first_finding(range(first, first + BATCH)):
        pytest.fail(explain(finding), pytrace=False)


# Each fault replaces a piece of one rule's source, and must break the invariant named.
PLANTED_FAULTS = {
    "every project runs in the small image": (
        image_choice.toolchain_for,
        ("not (loaded.toolchain and isinstance(request.source, Source))", "True"),
        invariants.HAS_RUNTIME,
    ),
    "another Stack's claim is ignored": (
        claims.conflict_in_cluster,
        ("key == stack.key or", "True or"),
        invariants.ONE_OWNER,
    ),
    "the backend's mark is ignored": (
        claims.conflict_in_backend,
        ("other is None or", "True or"),
        invariants.NO_TAKEOVER,
    ),
    "a name means the same in every cluster": (
        claims._is_heir_of,
        ("last.installation == own.installation", "True"),
        invariants.NO_TAKEOVER,
    ),
    "a Stack that has not run yet wants nothing": (
        successors._wants,
        ("_guess_from_spec(other, seen.neighbours.projects.get(other.key), stack)", "_Wants.NO"),
        invariants.STILL_WANTED,
    ),
    "a Stack that never ran goes in silence": (
        release.release_if_no_destroy_is_needed,
        ("(is_asked_for or _has_deployed(stack.status))", "_has_deployed(stack.status)"),
        invariants.SKIP_IS_TOLD,
    ),
    "an orphaning deletion destroys": (
        release._why_not_destroyed,
        ("Cascade.ORPHAN in (seen.cascade, status.cascade)", "False"),
        invariants.ASKED_FOR,
    ),
    "every pod counts as fresh": (
        reuse._is_fresh,
        (" and pod.stamp == stamp_for(seen, request)", ""),
        invariants.NOT_STALE,
    ),
    "the identity is not stored": (
        ownership.with_claim,
        ("identity=identity, ", ""),
        invariants.IDENTITY_FIRST,
    ),
    "destroyOnFinalize is ignored": (
        release._destroy_is_asked_for,
        ("stack.spec.destroy_on_finalize or not stack.spec.json", "True"),
        invariants.ASKED_FOR,
    ),
    "a failed destroy counts as done": (
        release._is_destroyed,
        ("last.state == SUCCEEDED and ", ""),
        invariants.FINALIZER_LAST,
    ),
    "a vanished pod counts as dead": (
        results.record_loss,
        ("without_dead_holders(status)", "with_dead_holders(status, run.lock_holder)"),
        invariants.NO_OVERLAP,
    ),
    "silence counts as a run that never started": (
        following._ask_agent,
        ("Answer.NO_SUCH_RUN", "Answer.NO_SUCH_RUN | Answer.NO_REPLY"),
        invariants.RECORDED_ONCE,
    ),
    "a failure is recorded again after a lost reply": (
        steps._last,
        ("use and use.name == task.action.request.name", "False"),
        invariants.RECORDED_ONCE,
    ),
    "a Stack that joins the queue wakes itself": (
        Slots.note_need,
        ("other_than=key", ""),
        invariants.NO_HOT_LOOP,
    ),
    "a new revision starts no run": (
        schedule.why_due,
        (
            "last.covered_inputs",
            "inputs.__class__(**last.input_fields() | {'commit': inputs.commit, 'digest': None})",
        ),
        invariants.SETTLES,
    ),
    "an approval is for any plan": (
        plan.with_new_plan,
        (
            "needs_approval=needs_approval or None",
            "needs_approval=needs_approval and not stack.annotations.approved_plan",
        ),
        invariants.APPROVED,
    ),
    "a plan's id does not depend on the source": (
        starting._plan_salt,
        ("inputs.digest or inputs.commit,", ""),
        invariants.APPROVED,
    ),
    "a plan is carried out at once": (
        requests.start_request,
        ("kind.operation", "kind.planned_or_self.operation"),
        invariants.READ_ONLY,
    ),
    "a masked output is passed on as it is": (
        config_from._value_in,
        ("value == MASK", "False"),
        input_checks.REAL_OUTPUTS,
    ),
    "a secret output never changes": (
        config_from._secret_value_in,
        ("(secret.digests or {}).get(use.output, last_run)", "None"),
        invariants.SETTLES,
    ),
    "any run changes a secret output": (
        config_from._secret_value_in,
        ("(secret.digests or {}).get(use.output, last_run)", "last_run"),
        input_checks.NO_NEEDLESS_RUN,
    ),
    "a Secret's version does not count": (
        rotation.versions_for,
        ("{version}", "1"),
        invariants.SETTLES,
    ),
    "the hashes of the paths are not compared": (
        path_filter.can_skip,
        (" or last.paths_digest != loaded.paths.digest", ""),
        input_checks.SKIP_IS_SAFE,
    ),
    "any namespace's source may be used": (
        Sharing.refusal,
        ("self.is_allowed and ", ""),
        input_checks.SHARING_IS_ALLOWED,
    ),
    "a person may deploy whatever the workspace has": (
        hold._grant,
        ("_why_state_only(stack, ready)[:MAX_MESSAGE_LENGTH] or None", "None"),
        invariants.USERS_PROJECT,
    ),
    "a project runs without its submodule": (
        omissions.refusal_for,
        ("if not needed", "if True"),
        invariants.USERS_PROJECT,
    ),
    "an unfinished create is repeated": (
        unfinished.refusal_to_repeat,
        ("creates.may_repeat or", "True or"),
        invariants.NO_SECOND_CREATE,
    ),
    "a deletion that nobody saw is taken for a plain one": (
        doubts.stop_if_in_doubt,
        ("stack.status.cascade == Cascade.UNKNOWN", "False"),
        invariants.ASKED_FOR,
    ),
    "resuming counts as an edit": (
        Stack.spec_version.fget,
        ("recorded and recorded.digest == digest", "False"),
        input_checks.NO_NEEDLESS_RUN,
    ),
    "a failed attempt shows as ready": (
        rest.rest,
        ("last.state == FAILED", "False"),
        invariants.CONDITIONS_AGREE,
    ),
}


def plant(monkeypatch, rule, change):
    source, defined = textwrap.dedent(inspect.getsource(rule)), {}
    source = source.removeprefix("@property\n")
    assert source.count(change[0]) == 1, "the rule has changed, so this fault must change too"
    exec(source.replace(*change), vars(sys.modules[rule.__module__]), defined)
    monkeypatch.setattr(rule, "__code__", defined[rule.__name__].__code__)


@pytest.mark.long
@pytest.mark.parametrize("fault", PLANTED_FAULTS)
def test_a_planted_fault_is_caught(fault, monkeypatch):
    rule, change, invariant = PLANTED_FAULTS[fault]
    plant(monkeypatch, rule, change)
    finding = first_finding(range(HISTORIES))
    assert finding is not None
    print(f"\nHistory {finding.seed + 1} catches that {fault}.")
    assert finding.invariant == invariant


def test_a_failure_is_explained_by_its_seed_and_the_fewest_moves(monkeypatch):
    plant(monkeypatch, *PLANTED_FAULTS["destroyOnFinalize is ignored"][:2])
    finding = first_finding(range(HISTORIES))
    headline, _, _, *rest = explain(finding).splitlines()
    assert headline.startswith(
        f"Seed {finding.seed} breaks the invariant that nothing is destroyed"
    )
    first_words = [line.split()[0] for line in rest[:4]]
    assert "create" in first_words
    assert first_words[2:] == ["delete", "What"]
    assert "Pulumi starts destroy-" in rest[-1]
