"""With a current Pulumi, a run that runs the program gives a provider its rotated token."""

import sys
from pathlib import Path

from agent.proto.workspace_pb2 import Run
from tests.support.agent import finished, item, listed_steps
from tests.support.projects import project
from tests.support.tagging_provider import install_tagging, tags_resource

BUILT = Path(sys.prefix, "conformance")


def test_every_kind_of_run_gets_the_new_token(start_agent, pulumi_env, tmp_path):
    assert (BUILT / "pulumi").exists(), "run `make conformance`"
    install_tagging(pulumi_env)
    tags = tmp_path / "tags"
    files = project(resources={"tags": tags_resource(tags, {"a": "b"})})
    agent = start_agent(files, env={"PATH": f"{BUILT}:{pulumi_env['PATH']}"})

    def rotate(token):
        (tmp_path / "token").write_text(token)
        agent.configure(item("tagging:token", token, secret=True))

    def succeeded(**request):
        run = finished(agent, **request)
        assert run.state == Run.SUCCEEDED, run.failure.message
        return run

    rotate("the-first-token")
    succeeded(up={})

    rotate("the-second-token")
    assert "set runProgram" in finished(agent, up={"refresh": True}).failure.message
    assert listed_steps(succeeded(preview_refresh={"run_program": True})) == []
    tags.write_text('{"a": "edited"}')
    assert listed_steps(succeeded(preview_refresh={"run_program": True})) == ["update tags"]

    refreshing = {"refresh": True, "run_program": True}
    plan_id = succeeded(preview=refreshing, plan_salt="salt").result.plan_id
    corrected = succeeded(up=refreshing, plan_salt="salt", plan_id=plan_id)
    assert (listed_steps(corrected), tags.read_text()) == (["update tags"], '{"a": "b"}')

    rotate("the-third-token")
    destroyed = succeeded(destroy={"run_program": True})
    assert (tags.exists(), destroyed.report.resource_count) == (False, 0)


def test_a_declared_provider_with_a_rotated_token_is_no_drift(start_agent, pulumi_env, tmp_path):
    install_tagging(pulumi_env)
    resources = {
        "own": {"type": "pulumi:providers:tagging", "properties": {"token": "${token}"}},
        "tags": tags_resource(tmp_path / "tags", {"a": "b"}) | {"options": {"provider": "${own}"}},
    }
    files = project(config={"token": {"type": "string", "secret": True}}, resources=resources)
    agent = start_agent(files, env={"PATH": f"{BUILT}:{pulumi_env['PATH']}"})
    for token, request in (
        ("first", {"up": {}}),
        ("second", {"preview_refresh": {"run_program": True}}),
    ):
        (tmp_path / "token").write_text(f"the-{token}-token")
        agent.configure(item("token", f"the-{token}-token", secret=True))
        run = finished(agent, **request)
        assert run.state == Run.SUCCEEDED, run.failure.message
    assert listed_steps(run) == []
