"""What `flumi get` prints, even for a status that another operator's schema allows."""

import json
import re

import click
import pytest

from flumi.cluster.objects import StoredStack
from flumi.views.listing import as_manifests, as_tables
from tests.support.observations import deployed, stack
from tests.support.stored import as_object


def stack_with(status):
    return StoredStack(as_object(stack()) | {"status": status})


def row_of(stored):
    table = click.unstyle(as_tables([stored], namespaces=False, wide=True))
    headings, cells = (re.split(r" {3,}", line) for line in table.splitlines())
    return dict(zip(headings, cells, strict=True))


def test_a_ready_stack_that_has_drifted_shows_the_drift():
    status = deployed() | {"drift": {"counts": {"update": 1}}}
    drifted = {"type": "Drifted", "reason": "DriftDetected", "message": "resources have drifted"}
    status["conditions"].append(status["conditions"][0] | drifted)
    row = row_of(stack_with(status))
    assert (row["STATE"], row["MESSAGE"]) == ("Ready", "resources have drifted")
    assert (row["SOURCE"], row["REVISION"], row["STACK"]) == ("Program/app", "one", "dev")


@pytest.mark.parametrize(
    ("status", "state", "revision"),
    [
        (deployed() | {"identity": "text", "history": [7]}, "Ready", "one"),
        (deployed(lastResyncTime="yesterday"), "Ready", "one"),
        (deployed(failures="many"), "Ready", "-"),
        (deployed() | {"conditions": [{"type": "Ready"}]}, "Pending", "one"),
        ("text", "Pending", "-"),
    ],
)
def test_a_status_with_another_schema_shows_what_can_be_read(status, state, revision):
    row = row_of(stack_with(status))
    assert (row["STATE"], row["REVISION"]) == (state, revision)


def test_json_has_the_whole_object_but_for_its_managed_fields():
    stored = stack_with({"unknown": [1], "identity": "text"})
    expected = json.loads(json.dumps(stored.manifest))
    stored.manifest["metadata"]["managedFields"] = [{"manager": "kubectl"}]
    assert json.loads(as_manifests([stored], "json", single=True)) == expected
