"""Every failure of a forge comes out as one line, and without the token."""

import json
import ssl
import threading
import traceback
from types import SimpleNamespace

import pytest

from controllers.stack.forges import connection
from controllers.stack.forges.errors import ForgeError
from flumi.sandbox.ports import reserve_port
from kube.certificates import self_signed
from tests.support.forges import GitHubMock
from tests.support.servers import http_server, reply

A, B = "a" * 40, "b" * 40


async def failure(mock, call):
    with pytest.raises(ForgeError) as caught:
        await call
    assert str(caught.value).isprintable()
    assert mock.token not in "".join(traceback.format_exception(caught.value))
    return caught.value


def answer_with(mock, status, body=b"", **headers):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    mock.intercept = lambda handler: reply(handler, status, content, **headers) or True


async def test_a_bad_token_is_an_outage(mock, connect):
    error = await failure(mock, connect(mock, token="wrong").open_pull_requests())
    assert "does not accept the token" in str(error)
    assert error.is_outage


@pytest.mark.parametrize("pattern", ["{0}\r\nOther: header", "{0}\0", "{0}é", "{0}\ud800", ""])
async def test_a_token_that_no_header_can_hold_is_not_sent(mock, connect, pattern):
    error = await failure(mock, connect(mock, token=pattern.format(mock.token)).own_user())
    assert "Store the token alone" in str(error)
    assert mock.requests == []


async def test_a_newline_after_the_token_is_ignored(mock, connect):
    assert await connect(mock, token=f"{mock.token}\n").own_user()


async def test_a_missing_repository_is_named(mock, connect):
    forge = connect(mock, path="team/other")
    for call in (forge.open_pull_requests(), forge.contains(A, B)):
        error = await failure(mock, call)
        assert "there is no repository team/other" in str(error)
        assert error.is_outage


@pytest.mark.parametrize(
    "change", [{"path": "team/../user"}, {"path": "team/a\nb"}, {"path": ""}, {"forge": "Other"}]
)
async def test_a_repository_that_cannot_exist_gets_no_client(mock, connect, change):
    with pytest.raises(ForgeError):
        connect(mock, **change)


async def test_a_locked_pull_request_is_no_outage(mock, forge):
    number = mock.open(A)
    mock.lock_discussion(number)
    error = await failure(mock, forge.add_comment(number, "hello"))
    assert "lacks a right" in str(error)
    assert (error.is_outage, error.pause) == (False, 0)


async def test_a_forge_that_is_down_is_an_outage_until_it_is_back(mock, forge):
    mock.is_down = True
    assert (await failure(mock, forge.open_pull_requests())).is_outage
    mock.is_down = False
    assert await forge.open_pull_requests() == []


async def test_a_closed_port_is_unreachable(mock, connect, cleanup):
    forge = connect(mock, api_url=f"http://127.0.0.1:{reserve_port(cleanup)}")
    error = await failure(mock, forge.own_user())
    assert "is unreachable: connection refused" in str(error)
    assert error.is_outage


@pytest.mark.parametrize("url", ["", "no-scheme", "http://[", "http://127.0.0.1:port"])
async def test_an_invalid_url_is_named(mock, connect, url):
    assert "is not valid" in str(await failure(mock, connect(mock, api_url=url).own_user()))


async def test_a_silent_forge_is_given_up(mock, forge, monkeypatch, cleanup):
    ended = threading.Event()
    cleanup.callback(ended.set)
    mock.intercept = lambda _: ended.wait()
    monkeypatch.setattr(connection, "TIMEOUT_SECONDS", 0.01)
    assert "has not answered in time" in str(await failure(mock, forge.own_user()))


async def test_an_answer_that_breaks_off_is_an_outage(mock, forge):
    answer_with(mock, 200, b"[", Content_Length=100)
    assert (await failure(mock, forge.open_pull_requests())).is_outage


async def test_a_closed_client_sends_nothing(mock, forge):
    await forge.close()
    await failure(mock, forge.own_user())
    assert mock.requests == []


async def test_a_certificate_is_trusted_only_with_its_bundle(connect, cleanup, tmp_path):
    identity = self_signed("forge")
    (tmp_path / "tls.pem").write_bytes(b"".join(identity))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "tls.pem")
    mock = GitHubMock(cleanup, tls)
    assert "is not trusted" in str(await failure(mock, connect(mock).own_user()))
    assert "PEM" in str(await failure(mock, connect(mock, ca_bundle="text").own_user()))
    assert await connect(mock, ca_bundle=identity.certificate.decode()).own_user()


async def test_requests_go_through_the_chosen_proxy(mock, forge, cleanup, monkeypatch):
    proxy = cleanup.enter_context(http_server(lambda handler: reply(handler, 200, b'{"id": 99}')))
    monkeypatch.setattr(connection, "proxy_for", lambda _: proxy)
    assert await forge.own_user() == "99"


@pytest.mark.parametrize("status", [301, 302, 307, 308])
async def test_the_token_goes_to_no_redirect_target(mock, forge, cleanup, status):
    target = GitHubMock(cleanup)
    answer_with(mock, status, Location=target.api_url)
    assert "has moved" in str(await failure(mock, forge.add_comment(1, "hello")))
    assert target.requests == []


async def test_endless_links_are_neither_requested_nor_counted_for_ever(mock, forge, cleanup):
    target = GitHubMock(cleanup)
    answer_with(mock, 200, [], Link=f'<{target.api_url}>; rel="next"')
    assert await forge.open_pull_requests() == []
    assert target.requests == []


@pytest.mark.parametrize("status", [400, 401, 403, 404, 422, 500])
@pytest.mark.parametrize("padding", [0, 185])
async def test_a_token_that_the_forge_repeats_is_masked(mock, forge, status, padding):
    answer_with(mock, status, {"message": f"\x1b\n{'x' * padding} {mock.token}"})
    assert mock.token[:9] not in str(await failure(mock, forge.add_comment(1, "hello")))


@pytest.mark.parametrize(
    "body",
    [b"<html>", b"", b"\xff", b"[" * 10**5, None, 1, {}, [1], [{}]],
    ids=lambda body: repr(body)[:12],
)
async def test_an_answer_of_another_shape_is_malformed(mock, forge, body):
    answer_with(mock, 200, body)
    calls = (forge.own_user(), forge.open_pull_requests(), forge.pull_request(1))
    for call in (*calls, forge.contains(A, B)):
        assert "malformed" in str(await failure(mock, call))


@pytest.mark.parametrize(
    "fields",
    [
        {"number": True, "iid": True},
        {"number": 2, "iid": 2},
        {"head": {"sha": "main"}, "sha": "main"},
        {"head": [], "sha": 1},
        {"merge_commit_sha": f"{B}\n"},
        {"merged_at": "yesterday"},
        {"state": "other"},
    ],
)
async def test_an_odd_field_is_malformed(mock, forge, fields):
    number = mock.open(A)
    mock.merge(number, B)
    mock.override(number, **fields)
    assert "malformed" in str(await failure(mock, forge.pull_request(number)))


async def test_a_login_page_is_no_successful_write(mock, forge):
    answer_with(mock, 200, b"<html>Log in</html>")
    assert "malformed" in str(await failure(mock, forge.add_comment(1, "hello")))


async def test_a_huge_answer_is_not_read(mock, forge):
    answer_with(mock, 200, b" " * (connection.MAX_ANSWER_BYTES + 1))
    assert "larger than 16 MiB" in str(await failure(mock, forge.open_pull_requests()))
    assert await forge.changed_files(1) is None


async def test_nothing_is_sent_once_the_allowance_is_used(mock, forge):
    number = mock.open(A)
    mock.remaining = 1
    await forge.pull_request(number)
    error = await failure(mock, forge.add_comment(number, "hello"))
    assert error.is_outage
    assert error.pause == pytest.approx(mock.reset_seconds, abs=10)
    assert len(mock.requests) == 1


async def test_requests_go_on_after_the_pause(mock, forge, monkeypatch):
    mock.remaining = 0
    error = await failure(mock, forge.own_user())
    assert "rate limit" in str(error)
    mock.remaining = 10
    later = connection.time.monotonic() + error.pause
    monkeypatch.setattr(connection, "time", SimpleNamespace(monotonic=lambda: later))
    assert await forge.own_user()


@pytest.mark.parametrize(
    ("status", "message", "headers", "pause"),
    [
        (403, "You have exceeded a secondary rate limit", {}, 60),
        (403, "", {"Retry_After": 90}, 90),
        (429, "", {}, 60),
        (429, "", {"Retry_After": "nan"}, 60),
        (429, "", {"Retry_After": "9" * 400}, 3600),
        (429, "", {"RateLimit_Remaining": 0, "RateLimit_Reset": 30}, 30),
        (403, "", {"X_RateLimit_Remaining": 0, "X_RateLimit_Reset": 10**9}, 60),
        (403, "", {"X_RateLimit_Remaining": 0, "X_RateLimit_Reset": 10**11}, 3600),
        (503, "", {"Retry_After": 20}, 20),
    ],
)
async def test_the_forge_says_how_long_to_pause(mock, forge, status, message, headers, pause):
    answer_with(mock, status, {"message": message}, **headers)
    error = await failure(mock, forge.own_user())
    assert (error.is_outage, error.pause) == (True, pause)
    mock.intercept = lambda _: False
    assert 0 < (await failure(mock, forge.own_user())).pause <= pause
