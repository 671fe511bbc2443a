"""The typed status reads and writes what is stored."""

from controllers.api.stack import status_as_json
from kube.codec import compact_json
from tests.support.observations import deployed, stack


def nested(levels):
    return [nested(levels - 1)] if levels else None


def test_a_status_is_written_as_it_was_read():
    status = deployed(lastSuccessfulCommit="") | {"outputs": {"none": None, "deep": nested(150)}}
    assert compact_json(status_as_json(stack(status=status).status)) == compact_json(status)


def test_a_malformed_status_is_named_without_its_values():
    problem = stack(status={"identity": {"project": ["hunter2"]}}).status_problem
    assert problem == "status.identity.project is missing or malformed"
