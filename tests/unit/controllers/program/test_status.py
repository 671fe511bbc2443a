from controllers.program.status import desired_status, events_for
from fileserver.cache import RenderFailure
from fileserver.programs import Program
from tests.support.cluster import assert_status_consistent


def settle(generation, value, status, now, url="http://a", refusal=None):
    metadata = {"namespace": "n", "name": "a", "uid": "1", "resourceVersion": "1"}
    obj = {"metadata": metadata | {"generation": generation}, "program": {"description": value}}
    program = Program.from_object(obj | {"status": status})
    result = refusal or program.render()
    desired = desired_status(program, result, url, now)
    assert_status_consistent(obj | {"status": desired})
    return desired, [event.reason for event in events_for(program, result, desired)]


def test_a_settled_status_is_a_fixed_point():
    first, events = settle(1, "a", {}, "then")
    assert events == ["NewArtifact"]
    assert settle(1, "a", first, "now") == (first, [])


def test_the_update_time_moves_only_with_the_content():
    first, _ = settle(1, "a", {}, "then")
    other_compressor = first | {"artifact": first["artifact"] | {"digest": "sha256:0"}}
    for status, _ in (
        settle(1, "a", first, "now", url="http://elsewhere"),
        settle(2, "a", first, "now"),
        settle(1, "a", other_compressor, "now"),
    ):
        assert status["artifact"]["lastUpdateTime"] == "then"
    edited, _ = settle(2, "b", first, "now")
    assert edited["artifact"]["lastUpdateTime"] == "now"
    assert {c["lastTransitionTime"] for c in edited["conditions"]} == {"then"}


def test_a_stall_withdraws_the_artifact_and_is_announced_once():
    first, _ = settle(1, "a", {}, "then")
    stalled, events = settle(2, "b", first, "now", refusal=RenderFailure("Bad", "why"))
    assert events == ["Bad"]
    assert {c["lastTransitionTime"] for c in stalled["conditions"]} == {"now"}
    assert settle(2, "b", stalled, "later", refusal=RenderFailure("Bad", "why")) == (stalled, [])
