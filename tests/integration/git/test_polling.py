"""The manager's calls to a real git host."""

import asyncio

from agent.git import remote
from agent.git.urls import parse_url
from controllers.stack.model.origin import Repository
from controllers.stack.sources.branches import FailureCause
from controllers.stack.sources.git_hosts import CALLS_PER_HOST, GitHosts
from tests.support.git import drip_headers
from tests.support.servers import reply


def poller(url):
    hosts = GitHosts(client=None, trust={}, explain_denial=str, own_secret=None)
    return lambda: hosts.ask(Repository(parse_url(url), (), ""), lambda r: r.resolve(["main"]))


async def test_a_poll_gives_each_ref_that_the_name_may_mean(repository):
    repository.git("tag", "--annotate", "--message=release", "main")
    repository.git("branch", "main-too", repository.first)
    second = repository.commit({})
    commits = await poller(repository.url)()
    assert commits == {"refs/heads/main": second, "refs/tags/main": repository.first}


async def test_a_host_that_drips_its_headers_gives_its_turns_back(host, repository, monkeypatch):
    poll = poller(repository.url)
    host.intercept = drip_headers
    with monkeypatch.context() as patch:
        patch.setattr(remote, "LIST_SECONDS", 0.3)
        failures = await asyncio.gather(*(poll() for _ in range(CALLS_PER_HOST)))
    assert {failure.cause for failure in failures} == {FailureCause.OUTAGE}
    host.intercept = lambda _: False
    assert await poll() == {"refs/heads/main": repository.first}


async def test_a_failed_poll_has_the_pause_that_the_host_asks_for(host, repository):
    host.intercept = lambda handler: not reply(handler, 403, Retry_After=90)
    failure = await poller(repository.url)()
    assert (failure.cause, failure.retry_after) == (FailureCause.OUTAGE, 90)
