"""Every input is compared, stored and put into words by the one declaration."""

from dataclasses import fields, replace

import pytest

from controllers.api.inputs import Inputs

BEFORE = Inputs(
    generation=1,
    reconcile_request="first",
    commit="one",
    digest="sha256:1",
    outputs_digest="1",
    watched=("ConfigMap/a@1", "Secret/b@1"),
)
CHANGES = {
    "generation": (2, "the Stack was edited"),
    "reconcile_request": ("second", "a reconciliation was requested"),
    "refresh_request": ("now", "a refresh was requested"),
    "rollback": ("one at noon", "a rollback to one was requested"),
    "commit": ("two", "the source is at two"),
    "digest": ("sha256:2", "the files of revision one have changed"),
    "outputs_digest": ("2", "an output that it takes from another Stack has changed"),
    "watched": (("ConfigMap/a@1", "Secret/b@2"), "the Secret b has changed"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_to_one_input_is_named(name):
    value, words = CHANGES[name]
    assert replace(BEFORE, **{name: value}).difference(BEFORE) == words


@pytest.mark.parametrize("name", [field.name for field in fields(Inputs)])
def test_every_input_counts_and_is_copied(name):
    earlier = Inputs(**{name: ("a",)})
    assert Inputs(**{name: ("b",)}).difference(earlier)
    assert Inputs(**earlier.input_fields()) == earlier


def test_an_edit_is_named_before_the_revision_that_it_brings():
    assert replace(BEFORE, generation=2, commit="two").difference(BEFORE) == "the Stack was edited"


def test_an_empty_value_is_the_same_as_none():
    assert Inputs(commit="", watched=()).difference(Inputs()) is None


def test_an_attempt_that_recorded_no_digest_has_had_the_same_files():
    assert BEFORE.difference(replace(BEFORE, digest=None)) is None
