"""Preview, Up, Refresh and Destroy, and their options."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest
from google.protobuf.json_format import MessageToDict
from grpc import StatusCode

from agent.proto import CHANNEL_OPTIONS
from agent.proto import automation_pb2 as api
from agent.proto.automation_pb2_grpc import AutomationServiceStub
from tests.support.agent import outputs_of, refusal
from tests.support.projects import file_resource, project
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def made(shared_agent):
    return shared_agent.resources / "made"


@pytest.fixture(scope="module")
def one_file(made):
    outputs = {"size": "${made.size}", "hidden": {"inner": {"fn::secret": "hunter2"}}}
    return project(resources={"made": file_resource(made, "é")}, outputs=outputs)


@pytest.fixture(scope="module")
def first_up(shared_agent, one_file):
    agent = shared_agent.reset(one_file)
    *events, last = map(MessageToDict, agent.Up(api.UpRequest(message="--")))
    events = [message["event"] for message in events]
    return SimpleNamespace(events=events, result=last["result"], snapshot=agent.snapshot())


@pytest.fixture
def deployed(agent_with, one_file, first_up):
    """The agent, as it was just after `first_up`."""
    return agent_with(one_file, first_up.snapshot)


def test_a_preview_creates_nothing(agent_with, one_file, made):
    assert "+ 2 to create" in agent_with(one_file).run("Preview").stdout
    assert not made.exists()


def test_an_update_creates_the_resources(deployed, made):
    assert made.read_text() == "é"


def test_an_update_streams_every_event_as_pulumi_wrote_it(first_up):
    assert [event["sequence"] for event in first_up.events] == list(range(len(first_up.events)))
    (counts,) = (event["summaryEvent"] for event in first_up.events if "summaryEvent" in event)
    assert (counts["resourceChanges"], counts["PolicyPacks"]) == ({"create": 2}, {})


def test_a_result_names_the_project(first_up):
    assert first_up.result["projectInfo"] == {"name": "demo", "runtime": "yaml"}


def test_a_message_that_looks_like_a_flag_reaches_the_history(deployed, first_up):
    history = json.loads(deployed.pulumi("stack", "history", "--json"))
    assert history[0]["message"] == first_up.result["summary"]["message"] == "--"


def test_info_describes_the_last_update(deployed):
    summary = deployed.Info(api.InfoRequest()).summary
    assert summary.resource_count == 3
    assert summary.last_update.seconds > 0


def test_an_update_with_no_changes_returns_the_outputs_and_marks_secrets(deployed):
    result = deployed.run(expect_no_changes=True)
    assert result.summary.result == "succeeded"
    assert {name: (o.value, o.secret) for name, o in result.outputs.items()} == {
        "size": (b"2", False),
        "hidden": (b'{"inner":"hunter2"}', True),
    }


def test_a_refresh_fails_on_drift_only_if_it_expects_no_changes(deployed, made):
    made.write_text("drift")
    error = refusal(deployed.Refresh, api.RefreshRequest(expect_no_changes=True))
    assert "no changes were expected" in error.details()
    assert deployed.run("Refresh").summary.result == "succeeded"


def test_a_destroy_can_remove_the_stack_too(deployed, made):
    deployed.run("Destroy", remove=True)
    assert not made.exists()
    assert refusal(deployed.Info, api.InfoRequest()).code() == StatusCode.FAILED_PRECONDITION
    select = api.SelectStackRequest(stack_name="dev")
    assert refusal(deployed.SelectStack, select).code() == StatusCode.NOT_FOUND


def test_a_streamed_run_leaves_no_event_log(agent_with):
    agent = agent_with(project(outputs={"a": 1}))
    (folder,) = Path(agent.env["TMPDIR"]).glob("flumi-runs-*")
    earlier = set(folder.iterdir())
    agent.run()
    eventually(lambda: set(folder.iterdir()) <= earlier)


def urn(name):
    return f"urn:pulumi:dev::demo::localfile:index:File::{name}"


@pytest.fixture(scope="module")
def abc(shared_agent):
    return [shared_agent.resources / name for name in "abc"]


@pytest.fixture(scope="module")
def three_files(abc):
    """The file b depends on a, and c depends on nothing."""
    a, b, c = abc
    resources = {
        "a": file_resource(a, "x"),
        "c": file_resource(c, "x"),
        "b": file_resource(b, "${a.path}", deleteBeforeReplace=True),
    }
    return project(resources=resources, outputs={"n": [1.5, "a", None, {}]})


@pytest.fixture(scope="module")
def only_a(shared_agent, three_files):
    shared_agent.reset(three_files).run(target=[urn("a")], parallel=1)
    return shared_agent.snapshot()


@pytest.fixture(scope="module")
def all_three(shared_agent, three_files):
    result = shared_agent.reset(three_files).run()
    return SimpleNamespace(result=result, snapshot=shared_agent.snapshot())


def test_an_update_changes_only_its_targets(agent_with, three_files, only_a, abc):
    agent_with(three_files, only_a)
    assert [file.exists() for file in abc] == [True, False, False]


def test_an_update_can_continue_after_an_error(agent_with, three_files, only_a, abc):
    agent, (_, b, c) = agent_with(three_files, only_a), abc
    c.write_text("in the way")
    error = refusal(agent.Up, api.UpRequest(continue_on_error=True, parallel=1))
    assert "File exists" in error.details()
    assert b.exists()


def test_an_update_can_refresh_and_replace(agent_with, three_files, all_three, abc):
    agent, (a, _, _) = agent_with(three_files, all_three.snapshot), abc
    a.write_text("drift")
    result = agent.run(refresh=True, replace=[urn("b")])
    assert a.read_text() == "x"
    assert "1 replaced" in result.stdout
    assert outputs_of(result) == outputs_of(all_three.result)


def test_the_outputs_are_those_that_pulumi_stored(agent_with, three_files, all_three):
    stored = agent_with(three_files, all_three.snapshot).pulumi("stack", "output", "--json")
    assert outputs_of(all_three.result) == json.loads(stored) != {}


def test_a_targeted_destroy_can_include_dependents(agent_with, three_files, all_three, abc):
    agent = agent_with(three_files, all_three.snapshot)
    agent.run("Destroy", target=[urn("a")], target_dependents=True)
    assert [file.exists() for file in abc] == [False, False, True]


def test_a_policy_pack_is_passed_to_pulumi(agent_with):
    request = api.PreviewRequest(policy_pack=[{"name": "no-such-pack"}])
    assert "no-such-pack" in refusal(agent_with(project()).Preview, request).details()


@pytest.mark.parametrize(
    ("up", "words"),
    [
        (api.UpRequest(parallel=-1), "parallel"),
        (api.UpRequest(target=["--yes"]), "target"),
        (api.UpRequest.FromString(b"\xf8\x01\x01"), "field 31 of UpRequest"),
    ],
)
def test_a_bad_option_is_refused_by_name_before_pulumi_starts(agent_with, up, words):
    agent = agent_with(project())
    agent.arguments.write_text("")
    error = refusal(agent.Up, up)
    assert error.code() == StatusCode.INVALID_ARGUMENT
    assert words in error.details()
    assert agent.arguments.read_text() == ""


@pytest.mark.parametrize("rpc", ["Refresh", "Destroy"])
def test_a_newer_option_works_or_is_refused_by_name(agent_with, pytestconfig, rpc):
    agent = agent_with(project())
    if pytestconfig.getoption("pulumi"):
        agent.run()
        assert agent.run(rpc, run_program=True).summary.result == "succeeded"
    else:
        error = refusal(getattr(agent, rpc), getattr(api, f"{rpc}Request")(run_program=True))
        assert error.code() == StatusCode.INVALID_ARGUMENT
        assert error.details() == (
            "the option run_program needs the flag --run-program,"
            " which Pulumi 3.125.0 does not have"
        )


def test_twenty_megabytes_pass_and_a_slow_reader_does_not_delay_the_update(agent_with, cleanup):
    big = os.urandom(10 * 2**20).hex()
    agent = agent_with(project(outputs={"big": {"fn::readFile": "./big"}}))
    (agent.workspace / "big").write_text(big)
    cleanup.callback((agent.workspace / "big").unlink)
    # Without this option, gRPC would enlarge its buffers and read ahead of the test.
    options = [*CHANNEL_OPTIONS, ("grpc.http2.bdp_probe", 0)]
    channel = cleanup.enter_context(grpc.insecure_channel(agent.address, options))
    stream = AutomationServiceStub(channel).Up(api.UpRequest())
    eventually(lambda: '"operation": "up", "event": "succeeded"' in agent.log, seconds=90)
    *events, last = stream
    assert max(message.ByteSize() for message in events) > len(big)
    assert outputs_of(last.result) == {"big": big}
