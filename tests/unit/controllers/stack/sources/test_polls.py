"""When a repository is polled, and what a poll means for a Stack."""

import asyncio
from dataclasses import replace
from types import SimpleNamespace

import pytest

from controllers.api.annotations import HOLD
from controllers.api.reasons import Reason
from controllers.stack.model.source import GIT, NotListed, Source
from controllers.stack.sources import polls
from controllers.stack.sources.branches import (
    FailureCause,
    Polled,
    PollFailure,
    PollTrigger,
    polled_ref,
    resolve_polled,
    resolve_without_poll,
)
from fileserver.programs import REQUESTED_AT
from kube.objects import timestamp
from kube.store import Store
from tests.support.observations import NOW, deployed, stack

URL, ONE, TWO = "https://example.com/a", "1" * 40, "2" * 40
MAIN, TAG = "refs/heads/main", "refs/tags/main"
HELD = {HOLD: f"1 until {timestamp(NOW + 60)}"}
OUTAGE = PollFailure(FailureCause.OUTAGE, "no answer")
REFUSAL = PollFailure(FailureCause.REFUSAL, "refused")
BUSY = PollFailure(FailureCause.OUTAGE, "HTTP 429", retry_after=900)


def following(name="s", status=None, **spec):
    return stack(name, status, **{"programRef": None, "projectRepo": URL, "branch": "main"} | spec)


def triggers(*stacks):
    return {each.key: PollTrigger.of(each) for each in stacks}


def resolved(subject, polled, now=NOW):
    return resolve_polled(subject, subject.origin.place, polled, now)


def without_poll(subject):
    return resolve_without_poll(subject, subject.origin.place, NOW)


def after(subject, *failures):
    polled = Polled(triggers(subject), {MAIN: ONE})
    for failure in failures:
        polled = polled.after_failure(triggers(subject), failure, NOW)
    return polled


def test_an_edit_waits_for_a_poll_that_began_after_it():
    waiting = resolved(following(generation=2), after(following()))
    assert waiting[:2] == (Reason.STACK_PROCESSING, f'asking {URL} for the commit of "main"')


def test_a_new_leader_changes_no_condition_before_its_first_poll_or_for_one_lost_poll():
    subject = following(status=deployed())
    for polled in (Polled(), Polled().after_failure(triggers(subject), OUTAGE, NOW)):
        assert isinstance(resolved(subject, polled), NotListed)


def test_an_outage_shows_from_the_second_lost_poll_and_stalls_after_ten_minutes():
    subject = following()
    assert resolved(subject, after(subject, OUTAGE)) == Source(URL, "", ONE, GIT, MAIN)
    lasting = after(subject, OUTAGE, OUTAGE)
    assert resolved(subject, lasting) == (Reason.SOURCE_UNREACHABLE, "no answer", 600)
    assert resolved(subject, lasting, NOW + 600).reason is Reason.SOURCE_UNAVAILABLE


def test_an_edit_during_an_outage_does_not_run_the_last_known_commit():
    edited = following(generation=2)
    polled = after(following()).after_failure(triggers(edited), OUTAGE, NOW)
    assert resolved(edited, polled).reason is Reason.STACK_PROCESSING


def test_a_long_pause_that_the_host_asks_for_shows_at_once():
    assert resolved(following(), after(following(), BUSY)).message == "HTTP 429"


def test_a_refusal_stalls_at_once():
    assert resolved(following(), after(following(), REFUSAL))[:2] == (
        "SourceUnavailable",
        "refused",
    )


@pytest.mark.parametrize(
    ("failures", "period", "waits"),
    [
        ((), 60, (54, 66)),
        ((OUTAGE,), 60, (5, 3.75)),
        ((BUSY,), 60, (905, 903.75)),
        ((BUSY._replace(retry_after=1e9),), 60, (3605, 3603.75)),
        ((REFUSAL,), 3600, (60, 45)),
        ((OUTAGE,) * 20, 3600, (300, 225)),
    ],
)
def test_the_wait_has_jitter_and_is_shorter_after_a_failure(failures, period, waits):
    polled = after(following(), *failures)
    assert [polled.wait(period, random) for random in (0, 1)] == pytest.approx(waits)


@pytest.mark.parametrize(
    ("spec", "is_polled"),
    [
        ({}, True),
        ({"suspend": True}, False),
        ({"branch": None, "commit": ONE}, False),
        ({"deleted": True, "destroyOnFinalize": True}, False),
        ({"deleted": True, "runProgram": True}, False),
        ({"deleted": True, "destroyOnFinalize": True, "runProgram": True}, True),
    ],
)
def test_only_a_stack_that_may_run_the_newest_commit_polls(spec, is_polled):
    assert bool(polled_ref(following(status=deployed(), **spec))) == is_polled


def test_a_deleted_stack_stays_at_the_repository_and_commit_that_it_deployed():
    source = {"url": f"{URL}-before-the-edit", "digest": "", "revision": TWO, "kind": GIT}
    subject = following(status=deployed() | {"deployedSource": source}, deleted=True)
    assert without_poll(subject) == Source(**source)


@pytest.mark.parametrize(
    ("recorded", "name", "ref"),
    [
        (None, "main", MAIN),
        (TAG, "main", TAG),
        (MAIN, TAG, TAG),
        ("refs/tags/other", "main", MAIN),
    ],
    ids=["a branch is first", "a new branch", "a full name", "another name"],
)
def test_a_name_keeps_the_kind_of_ref_that_it_first_meant(recorded, name, ref):
    commits = {MAIN: ONE, TAG: TWO}
    subject = following(status={"followedRef": recorded}, branch=name)
    source = resolved(subject, Polled(triggers(subject), commits))
    assert (source.ref, source.revision) == (ref, commits[ref])


def test_the_last_result_stands_after_a_request_to_poll():
    before = following(status=deployed())
    asking = following(status=deployed(), annotations={REQUESTED_AT: "now"})
    assert resolved(asking, after(before)).revision == ONE
    assert resolved(asking, after(before, BUSY)).message == "HTTP 429"


def test_an_edit_during_the_hosts_pause_waits_for_a_poll_of_its_own():
    waiting = resolved(following(generation=2), after(following(), BUSY))
    assert waiting.reason is Reason.STACK_PROCESSING


def test_a_new_leader_keeps_the_stall_of_a_long_outage():
    stalled = {"type": "Stalled", "reason": "SourceUnavailable", "message": OUTAGE.message}
    status = deployed()
    status["conditions"][0] |= stalled
    subject = following(status=status)
    assert resolved(subject, after(subject, OUTAGE, OUTAGE)).reason is Reason.SOURCE_UNAVAILABLE


def failed_at_a_second_commit():
    status = deployed(state="failed", lastSuccessfulCommit=ONE, lastAttemptedCommit=TWO)
    return status | {"deployedSource": {"url": URL, "digest": "", "revision": ONE, "kind": GIT}}


def test_a_suspended_stack_stays_at_the_last_commit_that_it_saw():
    subject = following(status=failed_at_a_second_commit(), suspend=True)
    assert without_poll(subject).revision == TWO


def test_a_suspended_stack_that_saw_no_commit_has_no_source():
    assert without_poll(following(suspend=True)).reason is Reason.SUSPENDED


def test_a_hold_on_a_suspended_stack_gets_the_deployed_commit_without_a_poll():
    subject = following(status=failed_at_a_second_commit(), suspend=True, annotations=HELD)
    assert polled_ref(subject) is None
    assert without_poll(subject).revision == ONE


class Hosts:
    """Answers each poll only when the test does."""

    def __init__(self):
        self.questions = asyncio.Queue()

    async def ask(self, repository, look):
        answer, refs = asyncio.Future(), set()
        look(SimpleNamespace(resolve=lambda names: refs.update(names) or {}))
        self.questions.put_nowait((repository, refs, answer))
        found = await answer
        return look(SimpleNamespace(resolve=lambda _: found)) if isinstance(found, dict) else found


@pytest.fixture
async def polling(monkeypatch):
    monkeypatch.setattr(polls, "_SHORTEST_GAP_SECONDS", 0)
    hosts, hosts.stacks, hosts.woken = (made := Hosts()), Store(), asyncio.Queue()
    made.polls = polls.Polls(hosts, hosts.stacks.records, asyncio, hosts.woken.put_nowait)

    def apply(*stacks):
        for each in stacks:
            hosts.stacks.put(each.key, each)
        return [made.polls.resolve(each, each.origin.place) for each in stacks]

    made.apply = apply
    with hosts.stacks.listening(made.polls.note_stack):
        yield made
        for key in list(hosts.stacks.records):
            hosts.stacks.put(key, None)


async def test_stacks_share_one_poll_whatever_their_branches(polling):
    stacks = following("a"), following("b"), following("c", branch="next")
    polling.apply(*stacks)
    _, refs, answer = await polling.questions.get()
    answer.set_result({MAIN: ONE, "refs/heads/next": TWO})
    await polling.woken.get()
    assert [source.revision for source in polling.apply(*stacks)] == [ONE, ONE, TWO]
    assert (refs, polling.questions.qsize()) == ({"main", "next"}, 0)


async def test_a_request_polls_at_once_and_a_status_write_does_not(polling):
    polling.apply(following())
    (await polling.questions.get())[2].set_result({MAIN: ONE})
    await polling.woken.get()
    polling.apply(replace(following(), version=2))
    assert not any(poll.is_wanted_now.is_set() for poll in polling.polls._polls.values())
    polling.apply(following(request="now"))
    (await polling.questions.get())[2].set_result({MAIN: TWO})
    await polling.woken.get()
    assert polling.apply(following(request="now"))[0].revision == TWO


async def test_a_request_to_poll_polls_at_once(polling):
    polling.apply(following(status=deployed()))
    _, _, answer = await polling.questions.get()
    asking = following(status=deployed(), annotations={REQUESTED_AT: "now"})
    polling.apply(asking)
    answer.set_result({MAIN: ONE})
    await polling.woken.get()
    assert polling.polls.is_awaited_by(asking)  # That poll began before the request.
    (await polling.questions.get())[2].set_result({MAIN: TWO})
    await polling.woken.get()
    assert polling.apply(asking)[0].revision == TWO
    assert not polling.polls.is_awaited_by(asking)


async def test_a_lost_poll_answers_no_request(polling):
    polling.apply(following())
    (await polling.questions.get())[2].set_result({MAIN: ONE})
    await polling.woken.get()
    asking = following(annotations={REQUESTED_AT: "now"})
    polling.apply(asking)
    (await polling.questions.get())[2].set_result(OUTAGE)
    await polling.woken.get()
    assert polling.polls.is_awaited_by(asking)


async def fail_the_first_poll(polling, failure):
    polling.apply(following())
    (await polling.questions.get())[2].set_result(failure)
    await polling.woken.get()


async def polls_at_once(polling, changed):
    polling.apply(changed)
    for _ in range(20):
        await asyncio.sleep(0)
    return not polling.questions.empty()


async def test_a_request_to_poll_ends_flumis_own_backoff(polling):
    await fail_the_first_poll(polling, REFUSAL)
    assert await polls_at_once(polling, following(annotations={REQUESTED_AT: "now"}))


@pytest.mark.parametrize("change", [{"generation": 2}, {"request": "now"}], ids=str)
async def test_only_an_edit_or_a_request_to_run_ends_the_hosts_pause(polling, change):
    await fail_the_first_poll(polling, BUSY)
    assert not await polls_at_once(polling, following(annotations={REQUESTED_AT: "now"}))
    assert await polls_at_once(polling, following(**change))


async def test_a_request_to_poll_is_served_when_the_hosts_pause_is_over(polling, monkeypatch):
    monkeypatch.setattr(Polled, "wait", lambda *_: 3600)  # So only the request can cause a poll.
    await fail_the_first_poll(polling, BUSY._replace(retry_after=0.01))
    asking = following(annotations={REQUESTED_AT: "now"})
    polling.apply(asking)
    (await polling.questions.get())[2].set_result({MAIN: TWO})
    await polling.woken.get()
    assert polling.apply(asking)[0].revision == TWO


async def test_a_suspended_stack_that_never_ran_polls_for_as_long_as_it_is_held(
    polling, monkeypatch
):
    monkeypatch.setattr(polls, "time", SimpleNamespace(time=lambda: NOW))
    held = following(suspend=True, annotations=HELD)
    assert isinstance(polling.apply(held)[0], NotListed)
    (await polling.questions.get())[2].set_result({MAIN: ONE})
    await polling.woken.get()
    assert polling.apply(held)[0].revision == ONE

    polls.time.time = lambda: NOW + 60
    (poll,) = polling.polls._polls.values()
    poll.is_wanted_now.set()
    await poll.task
    assert polling.questions.empty()
    assert polling.apply(held)[0].reason is Reason.SUSPENDED


async def test_suspending_the_last_stack_ends_the_poll(polling):
    polling.apply(following())
    _, _, answer = await polling.questions.get()
    polling.apply(following(suspend=True, generation=2))
    assert answer.cancelled()


@pytest.mark.parametrize("turns_of_the_loop", range(6))
async def test_a_deletion_right_after_a_request_ends_the_poll(polling, turns_of_the_loop):
    polling.apply(following())
    (poll,) = polling.polls._polls.values()
    (await polling.questions.get())[2].set_result({MAIN: ONE})
    await polling.woken.get()
    polling.apply(following(request="now"))
    for _ in range(turns_of_the_loop):
        await asyncio.sleep(0)
    polling.stacks.put(following().key, None)
    await asyncio.wait([poll.task], timeout=1)
    assert poll.task.cancelled()


async def test_an_unexpected_error_fails_one_poll_and_is_not_quoted(polling):
    polling.apply(following())
    for request in ("again", "again"):
        (await polling.questions.get())[2].set_exception(ValueError("hunter2"))
        await polling.woken.get()
        (source,) = polling.apply(following(request=request))
    assert source.message == f"cannot poll {URL}: ValueError"
