"""What a source's status offers to deploy."""

import json

import pytest

from controllers.stack.model.source import NotListed, Source
from controllers.stack.rules.decide import decide
from controllers.stack.sources.flux_status import resolve_status
from tests.support.observations import observe, shown, stack

ARTIFACT = {"url": "http://source/a.tar.gz", "digest": "sha256:1", "revision": "main@sha1:1"}


def resolved(**fields):
    return resolve_status("Repository repo", 2, json.dumps(fields).encode())


def test_an_artifact_of_the_current_generation_is_deployed():
    assert resolved(observedGeneration=2, artifact=ARTIFACT) == Source(*ARTIFACT.values())


def test_an_older_api_has_a_checksum_and_may_have_no_revision():
    assert resolved(artifact={"url": "u", "checksum": "abc"}) == Source("u", "abc", "abc")


@pytest.mark.parametrize(
    ("fields", "reason", "words"),
    [
        ({"observedGeneration": 1}, "StackProcessing", "waiting for Repository repo to publish"),
        (
            {"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}]},
            "StackProcessing",
            "waiting for Repository repo to publish",
        ),
        (
            {"conditions": [{"type": "Stalled", "status": "True", "message": "bad URL"}]},
            "SourceUnavailable",
            "is stalled: bad URL",
        ),
        (
            {
                "artifact": None,
                "conditions": [{"type": "Ready", "status": "False", "message": "no"}],
            },
            "SourceUnavailable",
            "has no artifact with a digest: no",
        ),
        ({"artifact": "text"}, "SourceUnavailable", "is not in the form that Flux's sources use"),
    ],
)
def test_a_source_that_is_not_usable_gets_no_pod(fields, reason, words):
    decision = decide(observe(stack(), source=resolved(**{"artifact": ARTIFACT} | fields)))
    assert (shown(decision)[1], decision.action) == (reason, None)
    assert words in shown(decision)[2]


def test_nothing_is_written_while_the_sources_kind_is_being_listed():
    decision = decide(observe(stack(), source=NotListed()))
    assert (decision.status, decision.action, decision.recheck) == (None, None, 0.2)
