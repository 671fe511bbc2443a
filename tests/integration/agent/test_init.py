import hashlib
import os
import socket
import ssl
import sys
import time
from email.utils import formatdate

import pytest
import yaml
from blake3 import blake3

from kube.certificates import self_signed
from tests.support.commands import FLUMI, failure, flumi, run
from tests.support.servers import http_server, reply
from tests.support.tarballs import digest_of, tarball, tree

FILES = {"Pulumi.yaml": b"name: a\n", "src/main.py": b"print(1)\n"}
CONTENT = tarball(FILES)


@pytest.fixture
def target(tmp_path):
    return tmp_path / "target"


@pytest.fixture
def init(target):
    def arguments(url, digest=None, *more):
        digest = digest_of(CONTENT) if digest is None else digest
        return ["agent", "init", "--flux-url", url, "--flux-digest", digest, "-t", target, *more]

    return arguments


@pytest.fixture
def scripted(cleanup):
    """A server that gives those answers in turn, the last one for ever."""

    def serve(*answers, **options):
        seen = []

        def answer(handler):
            seen.append((time.monotonic(), handler))
            answers[min(len(seen), len(answers)) - 1](handler)

        return cleanup.enter_context(http_server(answer, **options)) + "/a.tar.gz", seen

    return serve


def status(code, body=b"", **headers):
    return lambda handler: reply(handler, code, body, **headers)


WHOLE = status(200, CONTENT)


@pytest.mark.parametrize(
    "digest",
    [
        *(
            f"{name}:{hashlib.new(name, CONTENT).hexdigest()}"
            for name in ("sha256", "sha384", "sha512")
        ),
        f"blake3:{blake3(CONTENT).hexdigest()}",
        hashlib.sha256(CONTENT).hexdigest(),
    ],
    ids=range(5),
)
def test_every_flux_digest_is_verified(init, scripted, target, digest):
    url, seen = scripted(WHOLE)
    wrong = digest[:-8] + "0" * 8
    assert f"digest mismatch: expected {'' if ':' in wrong else 'sha256:'}{wrong}" in failure(
        *init(url, wrong)
    )
    assert (target.exists(), len(seen)) == (False, 1)
    assert flumi(*init(url, digest)).stdout == ""
    assert tree(target) == FILES


@pytest.mark.parametrize(
    ("answer", "digest", "env", "problem"),
    [
        (WHOLE, "", {}, "digest is missing"),
        (WHOLE, "md5:00", {}, "unsupported digest algorithm"),
        (WHOLE, "sha256:00", {}, "malformed digest"),
        (WHOLE, "main@sha1:00", {}, "is a revision"),
        (status(404, b"gone\x1b\n", Content_Type="text/plain"), None, {}, "not found at http"),
        (status(403), None, {}, "HTTP 403"),
        (status(501), None, {}, "HTTP 501"),
        (status(204), None, {}, "HTTP 204"),
        (status(302, Location="file:///etc/passwd"), None, {}, "is not HTTP"),
        (status(200, b"<html>"), digest_of(b"<html>"), {}, "corrupt archive"),
        (WHOLE, None, {"FLUX_MAX_UNTAR_SIZE_BYTES": "9"}, "9 unpacked bytes; raise FLUX_MAX_UNTAR"),
        (
            WHOLE,
            None,
            {"FLUMI_MAX_DOWNLOAD_BYTES": "9"},
            "9 downloaded bytes; raise FLUMI_MAX_DOWN",
        ),
        (
            status(200, CONTENT, Content_Length=None),
            None,
            {"FLUMI_MAX_DOWNLOAD_BYTES": "9"},
            "9 downloaded bytes",
        ),
    ],
)
def test_a_failure_is_named_at_once_and_changes_nothing(
    init, scripted, serve_artifact, target, answer, digest, env, problem
):
    flumi(*init(*serve_artifact({"old": b"1"})))
    url, seen = scripted(answer)
    error = failure(*init(url, digest), env=os.environ | env)
    assert problem in error
    assert error.isprintable()
    assert len(seen) <= 1
    assert sorted(os.listdir(target)) == [".flumi-files.json", "old"]


def test_passing_faults_are_retried(init, scripted, target):
    cut_short = status(200, CONTENT[:20], Content_Length=len(CONTENT))
    url, seen = scripted(lambda _: None, cut_short, status(429), status(500), WHOLE)
    assert "cut short at 20" in flumi(*init(url)).stderr
    assert (tree(target), len(seen)) == (FILES, 5)


@pytest.mark.parametrize("form", [lambda: "2", lambda: formatdate(time.time() + 3, usegmt=True)])
def test_retry_after_is_honoured(init, scripted, form):
    url, seen = scripted(lambda handler: reply(handler, 503, Retry_After=form()), WHOLE)
    flumi(*init(url))
    assert seen[1][0] - seen[0][0] >= 1.9


def test_a_wait_beyond_the_deadline_is_not_begun(init, scripted):
    url, seen = scripted(status(503, Retry_After=3600))
    assert "Retry-After: 3600 s" in failure(*init(url))
    assert len(seen) == 1


def test_a_silent_server_is_named_with_a_hint(init, target):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host = f"127.0.0.1:{silent.getsockname()[1]}"
        error = failure(*init(f"http://me:hunter2@{host}/a?sig=hunter2", None, "--timeout=1s"))
    assert f"no answer from {host}; does a network policy block it?" in error
    assert "hunter2" not in error
    assert not target.exists()


def test_the_host_can_be_replaced_and_redirects_are_followed(init, scripted, target):
    url, seen = scripted(status(302, Location="/moved"), WHOLE)
    env = {"SOURCE_CONTROLLER_LOCALHOST": url.split("/")[2], "http_proxy": "http://127.0.0.1:1"}
    flumi(*init("http://127.0.0.1:1/gitrepository/a/b/c.tar.gz"), env=os.environ | env)
    assert [handler.path for _, handler in seen] == ["/gitrepository/a/b/c.tar.gz", "/moved"]
    assert tree(target) == FILES


def test_https_is_verified(init, scripted, target, tmp_path):
    (tmp_path / "pem").write_bytes(b"".join(self_signed("test")))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "pem")
    url, _ = scripted(WHOLE, tls=tls)
    assert "certificate verify failed" in failure(*init(url))
    flumi(*init(url), env=os.environ | {"SSL_CERT_FILE": str(tmp_path / "pem")})
    assert tree(target) == FILES


def test_an_empty_project_can_be_written_instead(target):
    flumi("agent", "-v", "init", "-t", target, "--project-name=1e3", "--project-runtime=yaml")
    assert yaml.safe_load(tree(target)["Pulumi.yaml"]) == {"name": "1e3", "runtime": "yaml"}
    for flags, problem in {
        (): "give either",
        ("--project-name=a",): "give either",
        ("--project-name=a: b", "--project-runtime=yaml"): "a project's name must be",
        ("--git-url=a", "--git-revision=b"): "fetch a Flux GitRepository",
        ("--flux-url=file:///a", f"--flux-digest={digest_of(b'')}"): "must look like http://",
    }.items():
        assert problem in failure("agent", "init", "-t", target, *flags)


def test_it_imports_no_kubernetes_grpc_or_pulumi_code(init, scripted):
    trace = run(sys.executable, "-X", "importtime", FLUMI, *init(scripted(WHOLE)[0])).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in trace.splitlines()}
    assert "tarfile" in imported
    assert not imported & {"kubernetes_asyncio", "grpc", "google", "pulumi", "aiohttp", "yaml"}
