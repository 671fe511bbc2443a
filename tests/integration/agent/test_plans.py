"""What a plan lists, and the agent's last check of it as an update starts."""

import json

import pytest

from tests.support.agent import diff_of, finished, item, listed_steps, messages_of, write_files
from tests.support.notes import PYTHON_ENV
from tests.support.policy_pack import POLICY_PACK
from tests.support.projects import file_resource, project
from tests.support.tagging_provider import tags_resource

pytestmark = pytest.mark.long


def test_an_update_changes_nothing_if_the_state_has_changed_since_its_plan(agent_with, tmp_path):
    agent = agent_with(project(resources={"file": file_resource(tmp_path / "file", "one")}))
    finished(agent, up={})
    plan_id = finished(agent, preview={}, plan_salt="salt").result.plan_id
    assert finished(agent, preview={}, plan_salt="salt").result.plan_id == plan_id
    finished(agent, destroy={})
    refused = finished(agent, up={}, plan_salt="salt", plan_id=plan_id)
    assert f"the plan {plan_id} no longer holds" in refused.failure.message
    assert refused.failure.reason == "OutsidePlan"
    assert not (tmp_path / "file").exists()


def test_pulumi_refuses_a_step_that_departs_from_the_plan(agent_with, tmp_path):
    (source := tmp_path / "source").write_text("planned")
    copy = file_resource(tmp_path / "copy", "${source.content}")
    reading = {"type": "localfile:index:File", "get": {"id": str(source)}}
    agent = agent_with(project(resources={"source": reading, "copy": copy}))
    plan_id = finished(agent, preview={}, plan_salt="salt").result.plan_id
    source.write_text("unseen")
    refused = finished(agent, up={}, plan_salt="salt", plan_id=plan_id)
    assert ("violates plan" in refused.failure.message, refused.failure.reason) == (
        True,
        "OutsidePlan",
    )
    assert not (tmp_path / "copy").exists()


def test_a_providers_child_named_default_is_planned_like_any_resource(agent_with, tmp_path):
    provider = {"cluster": {"type": "pulumi:providers:localfile"}}

    def with_child_at(name):
        child = file_resource(tmp_path / name, "precious", parent="${cluster}")
        return project(resources=provider | {"default": child})

    agent = agent_with(with_child_at("first"))
    assert finished(agent, up={}).report.resource_count == 3
    deployed = agent.snapshot()
    for files, op in (with_child_at("second"), "replace"), (project(resources=provider), "delete"):
        plan = finished(agent_with(files, deployed), preview={}, plan_salt="salt")
        assert (listed_steps(plan), plan.report.destructive_steps) == ([f"{op} default"], 1)


def test_a_departure_from_the_plan_shows_no_value(agent_with, tmp_path):
    (source := tmp_path / "source").write_text("FRESH-1\nFRESH-2")
    copy = file_resource(tmp_path / "copy", {"fn::secret": "${source.content}"})
    reading = {"type": "localfile:index:File", "get": {"id": str(source)}}
    agent = agent_with(project(resources={"source": reading, "copy": copy}))
    plan_id = finished(agent, preview={}, plan_salt="salt").result.plan_id
    source.write_text("FRESH-3\n\n  FRESH-4\n")
    refused = finished(agent, up={}, plan_salt="salt", plan_id=plan_id)
    assert "violates plan: content changed after the plan was made" in refused.failure.message
    assert "FRESH" not in messages_of(agent, refused)


def copying(source, target, wrap=lambda value: value):
    """Return a project that copies a file which it only looks up."""
    reading = {"type": "localfile:index:File", "get": {"id": str(source)}}
    copy = file_resource(target, wrap("${source.content}"))
    return project(resources={"source": reading, "copy": copy})


def plan_id_of(agent, **request):
    run = finished(agent, preview={}, plan_salt="salt", **request)
    assert run.result.plan_id, run.failure.message
    return run.result.plan_id


@pytest.mark.parametrize(
    ("wrap", "before"),
    [(lambda value: {"fn::secret": value}, ""), (str, "a line\n" * 150_000)],
    ids=["secret", "left out"],
)
def test_a_value_that_is_not_shown_is_still_bound_by_the_id(agent_with, tmp_path, wrap, before):
    (source := tmp_path / "source").write_text(f"{before}planned")
    agent = agent_with(copying(source, tmp_path / "copy", wrap))
    plan = finished(agent, preview={}, plan_salt="salt")
    assert "planned" not in str(diff_of(plan))
    assert plan_id_of(agent, expected_id=plan.result.plan_id) == plan.result.plan_id
    source.write_text(f"{before}changed")
    assert plan_id_of(agent, expected_id=plan.result.plan_id) != plan.result.plan_id


def test_a_plan_that_needs_no_approval_takes_one_preview_and_binds_no_value(start_agent, tmp_path):
    (source := tmp_path / "source").write_text("planned")
    agent = start_agent(copying(source, tmp_path / "copy"))
    plan_id = plan_id_of(agent, approval="Destructive")
    source.write_text("newer")
    finished(agent, up={}, plan_salt="salt", plan_id=plan_id, approval="Destructive")
    assert (tmp_path / "copy").read_text() == "newer"
    assert agent.log.count("Previewing update") == 1


def test_a_value_that_turns_a_harmless_step_into_a_replacement_is_refused(agent_with, tmp_path):
    def at(content):
        reading = {"type": "localfile:index:File", "get": {"id": str(tmp_path / "where")}}
        moved = file_resource(f"{tmp_path}/${{where.content}}", content)
        return project(resources={"where": reading, "moved": moved})

    (tmp_path / "where").write_text("here")
    agent = agent_with(at("one"))
    agent.run()
    plan_id = plan_id_of(agent_with(at("two"), agent.snapshot()), approval="Destructive")
    (tmp_path / "where").write_text("there")
    refused = finished(agent, up={}, plan_salt="salt", plan_id=plan_id, approval="Destructive")
    assert (refused.failure.reason, (tmp_path / "here").read_text()) == ("OutsidePlan", "one")


def test_another_setting_of_a_default_provider_is_a_change(agent_with, tmp_path):
    files = project(resources={"tags": tags_resource(tmp_path / "tags", {})})
    agent = agent_with(files)
    agent.configure(item("tagging:account", "staging"))
    agent.run()
    assert listed_steps(finished(agent, preview={}, plan_salt="salt")) == []
    agent.configure(item("tagging:account", "production"))
    (step,) = diff_of(finished(agent, preview={}, plan_salt="salt")).steps
    (change,) = step.values
    assert (step.op, step.urn.endswith("pulumi:providers:tagging::default")) == ("amend", True)
    assert (change.path, change.old.value, change.new.value) == ("account", "staging", "production")


def test_a_resource_that_becomes_a_lookup_is_planned_as_forgotten(agent_with, tmp_path):
    agent = agent_with(project(resources={"file": file_resource(tmp_path / "file", "one")}))
    agent.run()
    lookup = {"type": "localfile:index:File", "get": {"id": str(tmp_path / "file")}}
    agent_with(project(resources={"file": lookup}), agent.snapshot())
    (step,) = finished(agent, preview={}, plan_salt="salt").report.steps
    assert (step.op, step.effects) == ("delete", ["forgets"])


def test_a_planned_replacement_that_proves_needless_is_no_failure(agent_with, tmp_path):
    def after(content):
        first = file_resource(tmp_path / "first", content)
        second = file_resource(f"{tmp_path}/size-${{first.size}}", "")
        return project(resources={"first": first, "second": second})

    agent = agent_with(after("one"))
    agent.run()
    plan_id = plan_id_of(agent_with(after("two"), agent.snapshot()))
    done = finished(agent, up={}, plan_salt="salt", plan_id=plan_id)
    assert (done.failure.reason, listed_steps(done)) == ("", ["update first"])
    assert listed_steps(finished(agent, preview={}, plan_salt="salt")) == []


@pytest.mark.parametrize("effects", [[], ["deletesFirst"]])
def test_a_resource_that_is_renamed_and_replaced_is_one_step(agent_with, tmp_path, effects):
    agent = agent_with(project(resources={"old": file_resource(tmp_path / "old", "")}))
    agent.run()
    aliases = ["urn:pulumi:dev::demo::localfile:index:File::old"]
    new = file_resource(tmp_path / "new", "", aliases=aliases, deleteBeforeReplace=bool(effects))
    agent_with(project(resources={"new": new}), agent.snapshot())
    plan = finished(agent, preview={}, plan_salt="salt")
    done = finished(agent, up={}, plan_salt="salt", plan_id=plan.result.plan_id)
    assert done.failure.message == ""
    for run in plan, done:
        assert [(step.op, step.effects) for step in run.report.steps] == [("replace", effects)]
    assert [(tmp_path / name).exists() for name in ("old", "new")] == [False, True]


def test_a_renamed_resource_can_be_deleted_first_for_another_ones_sake(agent_with, tmp_path):
    def with_child(path, name, **options):
        base = file_resource(tmp_path / path, "", deleteBeforeReplace=True)
        return project(resources={"base": base, name: file_resource("${base.id}.d", "", **options)})

    agent = agent_with(with_child("first", "old"))
    agent.run()
    aliases = ["urn:pulumi:dev::demo::localfile:index:File::old"]
    plan_id = plan_id_of(agent_with(with_child("second", "new", aliases=aliases), agent.snapshot()))
    done = finished(agent, up={}, plan_salt="salt", plan_id=plan_id)
    assert (done.failure.message, listed_steps(done)) == ("", ["replace base", "replace new"])


def tagging_in_python(tmp_path, tags):
    main = f"""
import pathlib, pulumi, random
from pulumi import Output
given = pathlib.Path("{tmp_path}/given").read_text()
pulumi.CustomResource("tagging:index:Tags", "tags", {{"path": "{tmp_path}/tags", "tags": {tags}}})
"""
    return project(runtime="python") | {"__main__.py": main}


@pytest.mark.parametrize(
    "tags",
    [
        "Output.secret(0).apply(lambda _: {'inner': Output.secret(given)})",
        "{str(random.random()): '', 'fixed': given}",
        "{'list': random.sample([given, *'abcdefghijklmnopqrst'], 21)}",
    ],
    ids=["a secret in a secret", "beside a random key", "in a random order"],
)
def test_a_value_is_bound_wherever_it_lies(start_agent, tmp_path, tags):
    (given := tmp_path / "given").write_text("the-planned-value")
    agent = start_agent(tagging_in_python(tmp_path, tags), env=PYTHON_ENV)
    first = plan_id_of(agent)
    given.write_text("the-changed-value")
    second = plan_id_of(agent, expected_id=first)
    assert second != first
    assert finished(agent, up={}, plan_salt="salt", plan_id=second).failure.message == ""
    assert "the-changed-value" in (tmp_path / "tags").read_text()


def test_a_second_entry_for_a_policy_pack_cannot_turn_it_off(start_agent, tmp_path):
    write_files(tmp_path, POLICY_PACK)
    files = project(resources={"file": file_resource(tmp_path / "file", "forbidden")})
    agent = start_agent(files, env=PYTHON_ENV)
    config = {"no-word": {"word": "forbidden"}}
    packs = [
        {"name": str(tmp_path / "policy"), "config_json": json.dumps(config | more)}
        for more in ({}, {"all": "disabled"})
    ]
    assert finished(agent, preview={"policy_pack": packs}).failure.reason == "PolicyViolated"
    assert agent.log.count("house-rules") == 1


def test_a_program_that_fails_only_in_the_update_has_failed(start_agent, tmp_path):
    main = f"""
import pulumi
def file(name, content):
    inputs = {{"path": f"{tmp_path}/{{name}}", "content": content}}
    return pulumi.CustomResource("localfile:index:File", name, inputs)
file("first", "").id.apply(lambda _: pulumi.log.error("only in the update"))
if pulumi.runtime.is_dry_run():
    file("second", "")
"""
    agent = start_agent(project(runtime="python") | {"__main__.py": main}, env=PYTHON_ENV)
    failed = finished(agent, up={}, plan_salt="salt", plan_id=plan_id_of(agent)).failure
    assert (failed.reason, "only in the update" in failed.message) == ("PulumiFailed", True)
    assert "expected resource operations" not in failed.message
