"""The status of a source of any kind is read as far as it goes."""

from flumi.cluster.source_status import read_source_status


def test_a_condition_without_a_reason_or_a_time_still_shows_a_failed_poll():
    failed = {"type": "Ready", "status": "False", "message": "the login was refused"}
    ready = read_source_status({"status": {"conditions": [failed]}}).condition("Ready")
    assert (ready.status, ready.message) == ("False", "the login was refused")
