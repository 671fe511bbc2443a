"""Credentials, redirects, certificates and proxies, against a real `git http-backend`."""

import select
import socket
import time
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from agent.errors import GitError, GitRefused, GitUnreachable, Interrupted
from agent.git import github_app, remote, transfer
from agent.git.access import Access
from agent.git.checkout import Checkout
from agent.git.urls import parse_url
from tests.support.git import GitHost, blocked_host, drip_headers
from tests.support.github_app import APP_ID, INSTALLATION_ID, GitHubApp
from tests.support.servers import http_server, reply


def with_login(url, login):
    return url.replace("://", f"://{login}@")


def redirecting(old, new):
    def intercept(handler):
        if handler.path.startswith(old):
            reply(handler, 301, Location=handler.path.replace(old, new))
        return handler.path.startswith(old)

    return intercept


def app_variables(app, **changes):
    variables = {"ID": APP_ID, "INSTALLATION_ID": INSTALLATION_ID, "PRIVATE_KEY": app.private_key}
    return {f"GIT_GITHUB_APP_{name}": value for name, value in (variables | changes).items()}


@pytest.mark.parametrize(
    ("login", "variables"),
    [
        ("git:hunter2", {"GIT_TOKEN": "hunter2"}),
        ("git:hunter2", {"GIT_TOKEN": "\ufeffhunter2\r\n"}),
        ("me:hün ter", {"GIT_USERNAME": "me\n", "GIT_PASSWORD": "hün ter"}),
    ],
)
def test_a_token_or_a_password_logs_in(host, repository, check_out, login, variables):
    host.login = login
    assert check_out(repository.url, **variables) == "one"


def test_the_urls_user_goes_with_a_token(host, repository, check_out):
    host.login = "x-token-auth:hunter2"
    assert check_out(with_login(repository.url, "x-token-auth"), GIT_TOKEN="hunter2") == "one"


def test_an_ssh_keys_passphrase_is_never_sent(host, repository, check_out):
    host.login = "git:hunter2"
    with pytest.raises(GitRefused, match="needs the repository's SSH URL"):
        check_out(repository.url, GIT_SSH_PRIVATE_KEY="key", GIT_PASSWORD="hunter2")
    assert host.logins_seen() == set()


@pytest.mark.parametrize("status", [400, 401, 403, 404, 429, 503])
@pytest.mark.parametrize("end", [b"", b"\n"], ids=["one line", "line break"])
def test_the_hosts_reason_is_shown_without_the_token(host, repository, check_out, status, end):
    words = b"hunter2 needs SSO" + end
    host.intercept = lambda h: not reply(h, status, words, Content_Type="text/plain")
    with pytest.raises(GitError, match=rf"HTTP {status}\)?: \[secret\] needs SSO$"):
        check_out(repository.url, GIT_TOKEN="hunter2")


def test_a_reason_that_is_cut_short_shows_no_part_of_the_token(host, repository, check_out):
    headers = {"Content_Type": "text/plain", "Content_Length": 100}
    host.intercept = lambda h: not reply(h, 403, b"Denied.\nThe token hunt", **headers)
    with pytest.raises(GitRefused, match=r"Denied\.$"):
        check_out(repository.url, GIT_TOKEN="hunter2")


def test_the_hosts_error_in_the_middle_of_a_fetch_is_shown(host, repository, check_out):
    host.alter = lambda body: b"0018ERR hunter2 is over\n" if b"PACK" in body else body
    with pytest.raises(GitUnreachable, match=r"the host says: \[secret\] is over$"):
        check_out(repository.url, GIT_TOKEN="hunter2")


def test_a_login_in_the_url_works_and_is_stored_nowhere(host, repository, check_out, target):
    host.login = "me:hunter2/"
    assert check_out(with_login(repository.url, "me:hunter2%2F")) == "one"
    files = [file for file in target.rglob("*") if file.is_file()]
    assert target / ".git/config" in files
    assert not [file for file in files if b"hunter2" in file.read_bytes()]


@pytest.mark.parametrize(
    ("login", "words"), [("me:hunter2", "refuses the credentials"), (None, "asks for credentials")]
)
def test_a_wrong_or_missing_password_is_named_but_not_shown(
    host, repository, check_out, login, words
):
    host.login = "me:right"
    with pytest.raises(GitRefused, match=words) as caught:
        check_out(with_login(repository.url, login) if login else repository.url)
    assert "hunter2" not in str(caught.value)


def test_a_host_that_echoes_the_token_does_not_put_it_in_the_error(host, repository, check_out):
    line = b"ERR bad\x1b token hunter2\n"
    answer = b"001e# service=git-upload-pack\n0000%04x%s" % (len(line) + 4, line)
    kind = "application/x-git-upload-pack-advertisement"
    host.intercept = lambda handler: reply(handler, 200, answer, Content_Type=kind) or True
    with pytest.raises(GitUnreachable, match=r"bad\? token \[secret\]$"):
        check_out(repository.url, GIT_TOKEN="hunter2")


def test_a_renamed_repository_is_followed_with_its_credentials(host, repository, check_out):
    host.login, host.intercept = "git:hunter2", redirecting("/old", urlsplit(repository.url).path)
    assert check_out(f"{host.url}/old", GIT_TOKEN="hunter2") == "one"


def test_no_credential_follows_a_redirect_to_another_host(host, repository, check_out, cleanup):
    first = GitHost(host.folder, cleanup)
    first.intercept = redirecting("/old", repository.url)
    assert check_out(f"{first.url}/old", GIT_TOKEN="hunter2") == "one"
    assert (len(first.logins_seen()), host.logins_seen()) == (1, set())
    host.login = "git:hunter2"
    with pytest.raises(GitRefused, match="redirects to another server"):
        check_out(f"{first.url}/old", GIT_TOKEN="hunter2")


@pytest.mark.parametrize("scheme", ["http", "file"])
def test_a_redirect_cannot_leave_https(host, repository, check_out, cleanup, scheme):
    secure = GitHost(host.folder, cleanup, tls=True)
    secure.intercept = redirecting("/old", repository.url.replace("http", scheme))
    with pytest.raises(GitRefused, match="not HTTPS"):
        check_out(f"{secure.url}/old", GIT_CA_BUNDLE=secure.certificate)


@pytest.mark.parametrize("variable", ["GIT_CA_BUNDLE", "FLUMI_GIT_CA_BUNDLE"])
def test_a_private_ca_is_trusted_only_when_it_is_given(tmp_path, check_out, cleanup, variable):
    secure = GitHost(tmp_path / "secure", cleanup, tls=True)
    repository = secure.repository()
    repository.commit({"text": "one"})
    with pytest.raises(GitRefused, match=r"not trusted: self.signed.*git\.caBundle"):
        check_out(repository.url)
    saved = f"\ufeff# Our CA, für alle\n{secure.certificate}".replace("\n", "\r\n")
    assert check_out(repository.url, **{variable: saved}) == "one"


def test_https_goes_through_the_proxy_which_sees_no_credentials(
    tmp_path, check_out, cleanup, monkeypatch
):
    secure, asked = GitHost(tmp_path / "secure", cleanup, tls=True), []

    def tunnel(handler):
        asked.append((handler.path, dict(handler.headers)))
        with socket.create_connection(("127.0.0.1", urlsplit(secure.url).port)) as far:
            reply(handler, 200, Content_Length=None)
            other = {far: handler.connection, handler.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(2**16):
                other[ready].sendall(data)

    secure.repository("a.git").commit({"text": "one"})
    proxy = cleanup.enter_context(http_server(tunnel))
    monkeypatch.setenv("https_proxy", with_login(proxy, "proxy:word"))
    monkeypatch.setenv("no_proxy", "other.invalid")
    access = {"GIT_CA_BUNDLE": secure.certificate, "GIT_TOKEN": "hunter2"}
    assert check_out("https://git.invalid/a.git", **access) == "one"
    assert {place for place, _ in asked} == {"git.invalid:443"}
    assert {name for _, seen in asked for name in seen if "Auth" in name} == {"Proxy-Authorization"}


def test_a_network_policy_is_suspected_if_no_connection_is_made(check_out):
    with blocked_host() as place, pytest.raises(GitUnreachable, match="network policy"):
        check_out(f"http://{place}/a", "a" * 40, seconds=0.2)


def test_a_host_that_hangs_is_given_up(host, repository, check_out, target):
    host.is_answering.clear()
    with pytest.raises(GitUnreachable, match=r"not finished its answer within 0\.2 s"):
        check_out(repository.url, repository.first, seconds=0.2)
    assert not target.exists()


@pytest.mark.parametrize("as_app", [False, True], ids=["refs", "GitHub App"])
def test_a_poll_ends_at_its_deadline_while_the_host_drips_its_headers(
    host, repository, check_out, monkeypatch, as_app
):
    monkeypatch.setattr(remote, "LIST_SECONDS", 0.3)
    variables = app_variables(GitHubApp(host)) if as_app else {}
    host.intercept = drip_headers
    with pytest.raises(GitUnreachable, match=r"not finished its answer within 0\.3 s"):
        check_out(repository.url, **variables)


def test_a_busy_host_may_be_silent_until_the_deadline(host, repository, check_out, monkeypatch):
    monkeypatch.setattr(transfer, "CONNECT_SECONDS", 0.1)
    host.intercept = lambda _: time.sleep(0.3)
    assert check_out(repository.url, repository.first) == "one"


def test_a_fetch_can_be_cancelled_while_the_host_is_silent(host, repository, tmp_path):
    def pause(_):
        if host.requests:
            raise Interrupted

    host.is_answering.clear()
    (staged := tmp_path / "staged").mkdir()
    checkout = Checkout(repository.url, repository.first, Access(), print)
    with pytest.raises(Interrupted):
        checkout.stage(staged, pause, target=tmp_path / "none")


def test_a_fetch_waits_as_long_as_the_host_asks(host, repository, tmp_path):
    host.intercept = lambda h: len(host.requests) == 3 and not reply(h, 429, Retry_After=20)
    (staged := tmp_path / "staged").mkdir()
    waits = []
    checkout = Checkout(repository.url, repository.first, Access(), print)
    checkout.stage(staged, waits.append, target=tmp_path / "none")
    assert (sum(waits), (staged / "text").read_text()) == (20, "one")


def test_a_wait_that_would_pass_the_deadline_is_not_begun(host, repository, check_out):
    host.intercept = lambda handler: not reply(handler, 503, Retry_After=3600)
    with pytest.raises(GitUnreachable, match="HTTP 503") as caught:
        check_out(repository.url, repository.first)
    assert (caught.value.seconds, len(host.requests)) == (3600, 1)


@pytest.mark.parametrize(
    ("status", "error", "words"),
    [
        (503, GitUnreachable, "HTTP 503"),
        (429, GitUnreachable, "HTTP 429"),
        (404, GitRefused, "no such repository"),
        (200, GitRefused, "web page"),
    ],
)
def test_an_outage_is_told_from_a_refusal(host, repository, check_out, status, error, words):
    host.intercept = lambda handler: reply(handler, status, b"<html>") or True
    with pytest.raises(error, match=words):
        check_out(repository.url)


def test_a_github_app_trades_its_key_for_one_token(host, repository, check_out):
    app = GitHubApp(host)
    assert check_out(repository.url, **app_variables(app, ID=f"{APP_ID}\n")) == "one"
    assert app.tokens_given == 1


def test_an_apps_token_is_reused_for_half_an_hour_from_its_issue(monkeypatch):
    clock = SimpleNamespace(time=lambda: now)
    monkeypatch.setattr(github_app, "time", clock)
    monkeypatch.setattr(github_app, "_new_token", lambda *_: f"issued at {now}")
    url = parse_url("https://127.0.0.1/reused")
    access = Access.from_variables({})
    tokens = []
    for now in (1799, 1801, 3598, 3600):  # noqa: B007 - the clock reads it
        tokens.append(github_app.installation_token(url, access, None))
    assert tokens == ["issued at 1799"] * 3 + ["issued at 3600"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"ID": "99"}, "check the app's ID"),
        ({"INSTALLATION_ID": "99"}, "check the installation's ID"),
        ({"INSTALLATION_ID": "../a"}, "not a number"),
        ({"PRIVATE_KEY": "hunter2"}, "not an RSA key"),
    ],
)
def test_a_wrong_part_of_a_github_app_is_named(host, repository, check_out, changes, words):
    with pytest.raises(GitRefused, match=words):
        check_out(repository.url, **app_variables(GitHubApp(host), **changes))
