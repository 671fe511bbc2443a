"""Stacks whose state is on a real S3 server, which can go down in the middle of a run."""

from contextlib import ExitStack

import pytest

from tests.support.cluster import unique
from tests.support.s3 import CREDENTIALS, Bucket, S3Server
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with ExitStack() as cleanup:
        server = S3Server(tmp_path_factory.mktemp("s3"), cleanup)
        assert server.addresses() == {"127.0.0.1"}
        yield server
        assert server.addresses() == {"127.0.0.1"}


@pytest.fixture
def bucket(s3, cleanup):
    return Bucket(s3, cleanup)


@pytest.fixture
def create(bucket, stacks):
    credentials = unique("aws")
    stacks.secret(credentials, **CREDENTIALS)

    def create(program):
        return stacks.create(program, backend=bucket.url, envSecrets=[credentials])

    return create


def after_first_run(stacks, name):
    """Return the status after the first run has ended."""
    # Pulumi tries for more than a minute before it gives up on a backend.
    eventually(lambda: "lastUpdate" in stacks.get(name)["status"], seconds=300)
    return stacks.get(name)["status"]


def hold_back_retries(stacks, name):
    stacks.in_flight(name)
    stacks.edit(name, suspend=True)


def resume(stacks, name):
    stacks.edit(name, suspend=False)
    return stacks.ready(name)


def test_a_stack_is_deployed_updated_and_destroyed(stacks, bucket, create):
    program = stacks.program()
    name = create(program)
    stacks.ready(name)
    assert f".pulumi/stacks/{program}/dev.json" in bucket.states()
    stacks.rewrite(program, "two")
    stacks.ready(name, program)
    assert stacks.content(program) == "two"
    stacks.delete(name)
    stacks.gone(name)
    assert (stacks.content(program), bucket.locks()) == (None, [])


def test_the_lock_of_a_killed_pod_is_removed(stacks, bucket, create):
    program, gate = stacks.waiting_program()
    name = create(program)
    with gate.reached():
        hold_back_retries(stacks, name)
        stacks.kill_pod(name)
    assert after_first_run(stacks, name)["lastUpdate"]["reason"] == "PodLost"
    assert len(bucket.locks()) == 1
    resume(stacks, name)
    assert ((stacks.folder / "second").exists(), bucket.locks()) == (True, [])


@pytest.mark.timeout(420)
def test_a_stack_recovers_from_an_outage_in_the_middle_of_a_run(stacks, bucket, create):
    program, gate = stacks.waiting_program()
    name = create(program)
    with gate.reached():
        hold_back_retries(stacks, name)
        bucket.drops = b""
    assert after_first_run(stacks, name)["lastUpdate"]["reason"] == "UpdateFailed"
    assert len(bucket.locks()) == 1
    bucket.drops = None
    resume(stacks, name)
    assert ((stacks.folder / "second").exists(), bucket.locks()) == (True, [])


def test_an_update_that_cannot_remove_its_lock_is_retried(stacks, bucket, create):
    program, gate = stacks.waiting_program()
    name = create(program)
    with gate.reached():
        hold_back_retries(stacks, name)
        bucket.drops = b"DELETE "
    assert "problem deleting the lock" in after_first_run(stacks, name)["lastUpdate"]["message"]
    assert ((stacks.folder / "second").exists(), len(bucket.locks())) == (True, 1)
    bucket.drops = None
    resume(stacks, name)
    assert bucket.locks() == []
