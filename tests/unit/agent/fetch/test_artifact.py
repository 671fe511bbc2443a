"""Downloading and verifying an artifact, from servers on loopback."""

import hashlib
import os
import ssl
import time
from email.utils import formatdate

import pytest
from blake3 import blake3

from agent.errors import AgentError, DigestMismatch, DownloadFailed, InvalidInput
from agent.fetch.artifact import Fetch
from agent.fetch.target import replacing
from kube.certificates import self_signed
from tests.support.git import drip_headers
from tests.support.servers import http_server, reply
from tests.support.tarballs import digest_of, tarball, tree

FILES = {"Pulumi.yaml": b"name: a\n", "src/main.py": b"print(1)\n"}
CONTENT = tarball(FILES)
DIGEST = digest_of(CONTENT)
DIGESTS = {
    **{n: f"{n}:{hashlib.new(n, CONTENT).hexdigest()}" for n in ("sha256", "sha384", "sha512")},
    "blake3": f"blake3:{blake3(CONTENT).hexdigest()}",
    "bare": hashlib.sha256(CONTENT).hexdigest(),
}


def status(code, body=b"", **headers):
    return lambda handler: reply(handler, code, body, **headers)


WHOLE = status(200, CONTENT)


@pytest.fixture
def target(tmp_path):
    return tmp_path / "target"


@pytest.fixture
def fetch(target):
    """Fetches into `target` without sleeping. Returns the seconds that it would have slept."""

    def into_target(url, digest=DIGEST):
        waits = []
        with replacing(target) as staged:
            Fetch(url, digest, print).stage(staged, waits.append, target=staged)
        return sum(waits)

    return into_target


@pytest.fixture
def scripted(cleanup):
    """Starts a server that gives those answers in turn, and then repeats the last one.

    Returns its URL, and a list that collects the path of each request.
    """

    def serve(*answers, **options):
        seen = []

        def answer(handler):
            seen.append(handler.path)
            answers[min(len(seen), len(answers)) - 1](handler)

        return cleanup.enter_context(http_server(answer, **options)) + "/a.tar.gz", seen

    return serve


@pytest.mark.parametrize("kind", DIGESTS)
def test_every_kind_of_flux_digest_is_accepted(fetch, scripted, target, kind):
    fetch(scripted(WHOLE)[0], DIGESTS[kind])
    assert tree(target) == FILES


@pytest.mark.parametrize("kind", DIGESTS)
def test_a_wrong_digest_fails_without_a_retry(fetch, scripted, target, kind):
    url, seen = scripted(WHOLE)
    wrong = DIGESTS[kind][:-8] + "0" * 8
    prefix = "sha256:" if kind == "bare" else ""
    with pytest.raises(DigestMismatch, match=f"digest mismatch: expected {prefix}{wrong}"):
        fetch(url, wrong)
    assert not target.exists()
    assert len(seen) == 1


@pytest.mark.parametrize(
    ("answer", "digest", "limit", "problem"),
    [
        (WHOLE, "", None, "digest is missing"),
        (WHOLE, "md5:00", None, "unsupported digest algorithm"),
        (WHOLE, "sha256:00", None, "malformed digest"),
        (WHOLE, "main@sha1:00", None, "is a revision"),
        (status(404, b"gone\x1b\n", Content_Type="text/plain"), DIGEST, None, "not found at http"),
        (status(403), DIGEST, None, "HTTP 403"),
        (status(501), DIGEST, None, "HTTP 501"),
        (status(204), DIGEST, None, "HTTP 204"),
        (status(302, Location="file:///absent"), DIGEST, None, "is not HTTP"),
        (status(200, b"<html>"), digest_of(b"<html>"), None, "corrupt archive"),
        (WHOLE, DIGEST, "FLUX_MAX_UNTAR_SIZE_BYTES", "9 unpacked bytes; raise FLUX_MAX_UNTAR"),
        (WHOLE, DIGEST, "FLUMI_MAX_DOWNLOAD_BYTES", "9 downloaded bytes; raise FLUMI_MAX_DOWN"),
        (
            status(200, CONTENT, Content_Length=None),
            DIGEST,
            "FLUMI_MAX_DOWNLOAD_BYTES",
            "9 downloaded bytes",
        ),
    ],
    ids=range(13),  # A digest would differ between workers, since gzip records the time.
)
def test_a_permanent_failure_is_named_at_once_and_changes_nothing(
    fetch, scripted, serve_artifact, target, monkeypatch, answer, digest, limit, problem
):
    fetch(*serve_artifact({"old": b"1"}))
    url, seen = scripted(answer)
    if limit:
        monkeypatch.setenv(limit, "9")
    with pytest.raises(AgentError, match=problem) as caught:
        fetch(url, digest)
    assert str(caught.value).isprintable()
    assert len(seen) <= 1
    assert sorted(os.listdir(target)) == [".flumi-files.json", "old"]


def test_a_url_that_is_not_http_is_refused(fetch):
    with pytest.raises(InvalidInput, match="must look like http://"):
        fetch("file:///absent")


def test_temporary_failures_are_retried(fetch, scripted, target):
    cut_short = status(200, CONTENT[:20], Content_Length=len(CONTENT))
    url, seen = scripted(lambda _: None, cut_short, status(429), status(500), WHOLE)
    fetch(url)
    assert tree(target) == FILES
    assert len(seen) == 5


@pytest.mark.parametrize(
    "header",
    [lambda: "20", lambda: formatdate(time.time() + 30, usegmt=True)],
    ids=["seconds", "date"],
)
def test_retry_after_is_honoured(fetch, scripted, header):
    url, _ = scripted(lambda handler: reply(handler, 503, Retry_After=header()), WHOLE)
    assert fetch(url) >= 20


def test_a_retry_really_waits(scripted, target):
    url, _ = scripted(status(503), WHOLE)
    started = time.monotonic()
    Fetch(url, DIGEST, print).into(target)
    assert time.monotonic() - started >= 0.125


def test_a_wait_that_would_pass_the_deadline_is_not_begun(fetch, scripted):
    url, seen = scripted(status(503, Retry_After=3600))
    with pytest.raises(DownloadFailed, match="Retry-After: 3600 s"):
        fetch(url)
    assert len(seen) == 1


def test_the_deadline_holds_while_a_server_drips_its_headers(scripted, target):
    url, _ = scripted(drip_headers)
    with pytest.raises(DownloadFailed, match="had not finished its answer"):
        Fetch(url, DIGEST, print, seconds=0.3).into(target)


def test_a_redirect_is_followed(fetch, scripted, target):
    url, seen = scripted(status(302, Location="/moved"), WHOLE)
    fetch(url)
    assert seen == ["/a.tar.gz", "/moved"]
    assert tree(target) == FILES


def test_the_host_can_be_replaced(fetch, scripted, target, monkeypatch):
    (original, _), (replacement, seen) = scripted(status(404)), scripted(WHOLE)
    monkeypatch.setenv("SOURCE_CONTROLLER_LOCALHOST", replacement.split("/")[2])
    fetch(original.replace("/a.tar.gz", "/gitrepository/a/b/c.tar.gz"))
    assert seen == ["/gitrepository/a/b/c.tar.gz"]
    assert tree(target) == FILES


def test_loopback_is_reached_without_the_proxy(fetch, scripted, target, monkeypatch):
    proxy, proxied = scripted(status(403))
    monkeypatch.setenv("http_proxy", proxy.removesuffix("/a.tar.gz"))
    fetch(scripted(WHOLE)[0])
    assert proxied == []
    assert tree(target) == FILES


def test_https_works_only_with_a_trusted_certificate(
    fetch, scripted, target, tmp_path, monkeypatch
):
    (tmp_path / "pem").write_bytes(b"".join(self_signed("test")))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "pem")
    url, _ = scripted(WHOLE, tls=tls)
    with pytest.raises(DownloadFailed, match="certificate verify failed"):
        fetch(url)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "pem"))
    fetch(url)
    assert tree(target) == FILES
