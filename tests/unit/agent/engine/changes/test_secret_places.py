"""A secret that the state holds as plain text is still masked after its rotation."""

import json

from agent.diffs import MAX_PLACES
from agent.engine.changes.secret_places import learn_from, places_after
from agent.redaction import Redactor

OLD = "the-old-token"


def log_with(folder, side, inputs):
    step = {"op": "same", side: {"urn": "urn:a", "inputs": inputs}}
    (folder / side).write_text(json.dumps({"resourcePreEvent": {"metadata": step}}) + "\n")
    return folder / side


def after_rotation(folder, inputs):
    """Return the places of an update, and the redactor of a later pod that has been told them."""
    before = Redactor()
    before.remember([OLD])
    places = places_after(log_with(folder, "new", inputs), before, kept=())
    later = Redactor()
    learn_from(log_with(folder, "old", inputs), places, later)
    return places, later


def test_a_later_pod_learns_the_old_secret_and_nothing_else(tmp_path):
    inputs = {"url": f"db/{OLD}", "users": {f"key-{OLD}": "admin-role"}, "name": "plain-name"}
    places, later = after_rotation(tmp_path, inputs)
    text = f"db/{OLD} key-{OLD} plain-name admin-role"
    assert later.text(text) == "[secret] [secret] plain-name admin-role"
    assert places_after(tmp_path / "new", later, kept=()) == places


def test_too_many_places_mask_more_and_never_less(tmp_path):
    texts = [f"{OLD}-{number:04}" for number in range(3 * MAX_PLACES)]
    places, later = after_rotation(tmp_path, {"all": texts})
    assert len(places) <= MAX_PLACES
    assert {later.text(text) for text in texts} == {"[secret]"}
