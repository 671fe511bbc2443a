"""The `flumi agent init` command. tests/unit/agent/fetch covers downloads in detail."""

import os
import sys

import pytest
import yaml

from agent.fetch.target import take_source
from tests.support.agent import ServedAgent, refusal
from tests.support.commands import FLUMI, failure, flumi, run
from tests.support.git import blocked_host
from tests.support.servers import http_server, reply
from tests.support.tarballs import digest_of, tarball, tree

FILES = {"Pulumi.yaml": b"name: a\n", "src/main.py": b"print(1)\n"}
CONTENT = tarball(FILES)
DIGEST = digest_of(CONTENT)


@pytest.fixture
def target(tmp_path):
    return tmp_path / "target"


@pytest.fixture
def init(target):
    def arguments(url, digest=DIGEST):
        return ["agent", "init", "--flux-url", url, "--flux-digest", digest, "-t", target]

    return arguments


def test_it_unpacks_the_artifact_and_reports_a_retry_only_on_stderr(init, target):
    bodies = [CONTENT[:20], CONTENT]
    with http_server(lambda h: reply(h, 200, bodies.pop(0), Content_Length=len(CONTENT))) as url:
        done = flumi(*init(url))
    assert tree(target) == FILES
    assert done.stdout == ""
    assert "cut short at 20" in done.stderr


def test_a_failure_ends_with_one_line(init, serve_artifact, target):
    env = os.environ | {"FLUMI_MAX_DOWNLOAD_BYTES": "9"}
    assert "9 downloaded bytes" in failure(*init(*serve_artifact(CONTENT)), env=env)
    assert not target.exists()


def test_a_blocked_server_is_named_with_a_hint_and_without_credentials(init, target):
    with blocked_host() as host:
        error = failure(*init(f"http://me:hunter2@{host}/a?sig=hunter2"), "--timeout=1s")
    assert f"no answer from {host}; does a network policy block it?" in error
    assert "hunter2" not in error
    assert not target.exists()


def test_an_empty_project_can_be_written_instead(target):
    flumi("agent", "-v", "init", "-t", target, "--project-name=1e3", "--project-runtime=yaml")
    assert yaml.safe_load(tree(target)["Pulumi.yaml"]) == {"name": "1e3", "runtime": "yaml"}


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        ((), "give either"),
        (("--project-name=a",), "give either"),
        (("--git-url=a", "--git-revision=b"), "is a local path"),
        (("--git-url=a", "--flux-url=b"), "give either"),
        (("--git-revision=b",), "give either"),
        (("--flux-url=unused",), "digest is missing"),
    ],
)
def test_wrong_flags_are_refused(target, flags, problem):
    assert problem in failure("agent", "init", "-t", target, *flags)


def test_it_imports_no_kubernetes_grpc_or_pulumi_code(init, serve_artifact):
    trace = run(sys.executable, "-X", "importtime", FLUMI, *init(*serve_artifact(CONTENT))).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in trace.splitlines()}
    assert "tarfile" in imported
    assert not imported & {"kubernetes_asyncio", "grpc", "google", "pulumi", "aiohttp", "yaml"}


@pytest.mark.parametrize("status", [404, 503])
def test_with_a_placeholder_one_failed_download_is_left_to_the_agent(init, target, status):
    statuses = [status]
    with http_server(lambda handler: reply(handler, statuses.pop(), b"")) as url:
        done = flumi(*init(url), "--placeholder-dir=infra/app")
    assert f"HTTP {status}" in done.stderr
    assert list(tree(target)) == ["infra/app/Pulumi.yaml"]
    assert take_source(target) == ("", [])


def test_pulumi_cannot_deploy_a_placeholder(init, target, pulumi_env, cleanup):
    with http_server(lambda handler: reply(handler, 404, b"")) as url:
        flumi(*init(url), "--placeholder-dir=.")
    agent = ServedAgent(target, pulumi_env, cleanup, "--stack=dev")
    assert '"not-downloaded-yet" could not be found' in refusal(agent.run).details()


def test_a_placeholder_stays_inside_the_target(init, target):
    with http_server(lambda handler: reply(handler, 404, b"")) as url:
        assert "lies outside" in failure(*init(url), "--placeholder-dir=../../..")
    assert list(target.parent.iterdir()) == []


def test_a_placeholder_does_not_hide_a_wrong_digest(init, serve_artifact):
    url, _ = serve_artifact(CONTENT + b"more")
    assert "digest" in failure(*init(url), "--placeholder-dir=.")
