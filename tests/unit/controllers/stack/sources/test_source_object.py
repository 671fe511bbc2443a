from controllers.stack.model.source import Source
from controllers.stack.sources.flux_status import resolve_status
from controllers.stack.sources.watches import SourceObject

MB = 10**6


def test_little_is_kept_of_a_large_source():
    def resolved(**status):
        metadata = {"name": "a", "resourceVersion": "1"}
        kept = SourceObject.from_object({"metadata": metadata, "status": status}).status_json
        assert len(kept) < 5000
        return resolve_status("a", 0, kept)

    large, artifact = "x" * MB, {"url": "u", "digest": "d", "revision": "r"}
    history = [{"type": f"Other{number}", "message": large} for number in range(3)]
    source = resolved(artifact=artifact | {"metadata": {"a": large}}, conditions=history)
    assert source == Source("u", "d", "r")
    stalled = {"type": "Stalled", "status": "True", "message": large}
    assert "is stalled: xxx" in resolved(conditions=[stalled]).message
    for odd in ({"artifact": {"url": large}}, {"artifact": "text"}, {"conditions": 1}):
        assert "not in the form that Flux's sources use" in resolved(**odd).message
