"""The file server's routes, headers and errors, on a real manager."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support.commands import run
from tests.support.manager import Manager, request
from tests.support.tarballs import files_in
from tests.support.waiting import eventually

NO_DIGEST = "0" * 64 + ".tar.gz"


@pytest.fixture(scope="module")
def published(served, manager):
    name, artifact = served.publish()
    return f"programs/{served.name}/{name}", artifact, request(artifact["url"]).body


def one_line(answer, status):
    assert answer.status == status, answer.text
    assert answer.headers["Content-Type"] == "text/plain; charset=utf-8"
    assert answer.headers["Cache-Control"] == "no-store"
    (line,) = answer.text.splitlines()
    return line


@pytest.mark.parametrize("route", ["digest", "1", "1.tar.gz", "latest.tar.gz", "Pulumi.yaml"])
def test_each_route_answers_get_head_and_conditional_requests(manager, published, route):
    base, artifact, tarball = published
    path = artifact["path"] if route == "digest" else f"{base}/{route}"
    answer, head = manager.get(path), manager.get(path, "HEAD")
    as_text = route == "Pulumi.yaml"
    assert answer.body == (files_in(tarball)["Pulumi.yaml"] if as_text else tarball)
    assert answer.headers.get_content_type() == ("text/plain" if as_text else "application/gzip")
    assert ("immutable" in answer.headers["Cache-Control"]) == (route == "digest")
    assert (head.status, head.body) == (200, b"")
    assert (
        head.headers["Content-Length"] == answer.headers["Content-Length"] == str(len(answer.body))
    )
    etag = answer.headers["ETag"]
    for held in (etag, f'"other", W/{etag}', "*"):
        unchanged = manager.get(path, If_None_Match=held)
        assert (unchanged.status, unchanged.body, unchanged.headers["ETag"]) == (304, b"", etag)
    assert manager.get(path, If_None_Match='"other"').body == answer.body


@pytest.mark.parametrize(
    ("header", "part"),
    [
        ("0-9", slice(10)),
        ("10-", slice(10, None)),
        ("-5", slice(-5, None)),
        ("3-99999", slice(3, None)),
    ],
)
def test_a_range_gets_that_part(manager, published, header, part):
    _, artifact, tarball = published
    answer = manager.get(artifact["path"], Range=f"bytes={header}")
    start, stop, _ = part.indices(len(tarball))
    assert (answer.status, answer.body) == (206, tarball[part])
    assert answer.headers["Content-Range"] == f"bytes {start}-{stop - 1}/{len(tarball)}"


def test_a_range_outside_the_file_is_refused(manager, published):
    _, artifact, tarball = published
    for header in (f"bytes={len(tarball)}-", "bytes=-0"):
        answer = manager.get(artifact["path"], Range=header)
        assert "outside" in one_line(answer, 416)
        assert answer.headers["Content-Range"] == f"bytes */{len(tarball)}"


@pytest.mark.parametrize("header", ["bytes=5-1", "bytes=0-1,4-5", "lines=1-2", "bytes=-"])
def test_a_malformed_or_multiple_range_is_ignored(manager, published, header):
    _, artifact, tarball = published
    assert manager.get(artifact["path"], Range=header).body == tarball


def test_a_range_of_another_version_is_ignored(manager, published):
    _, artifact, tarball = published
    assert manager.get(artifact["path"], Range="bytes=0-1", If_Range='"other"').body == tarball


def test_curl_resumes_a_download(published, tmp_path):
    _, artifact, tarball = published
    (tmp_path / "part").write_bytes(tarball[:40])
    run("curl", "-qfsS", "-C", "-", "-o", tmp_path / "part", artifact["url"])
    assert (tmp_path / "part").read_bytes() == tarball


def test_errors_tell_the_cases_apart(served, manager, published):
    base = published[0]
    for path, words in {
        f"programs/{served.name}/absent/1": f"Program {served.name}/absent not found",
        f"{base}/{NO_DIGEST}": "superseded",
        f"{base}/2": "does not exist yet",
        f"{base}/other.txt": "no such path",
        f"{base}/1/": "no such path",
        "": "no such path",
        f"programs/{served.name}/%0D%0AX:%20y/1": "no Program can have",
        f"programs/{served.name}/../1": "no Program can have",
        "programs/elsewhere/a/1": f"Programs of {served.name} only",
    }.items():
        assert words in one_line(manager.get(path), 404)


def test_only_get_and_head_are_allowed(manager, published):
    refused = manager.get(f"{published[0]}/1", "DELETE")
    assert (refused.status, refused.headers["Allow"]) == (405, "GET, HEAD")


def test_a_malformed_request_is_refused_quietly(manager):
    with socket.create_connection(("127.0.0.1", manager.port)) as connection:
        connection.sendall(b"GET /" + b"Z" * 20_000 + b" HTTP/1.1\r\n\r\n")
        assert b" 400 " in connection.recv(100)
    # Other tests share this manager, but no object's name can have capital letters.
    assert not manager.logged("ZZZZ")


def test_a_superseded_digest_is_still_served_until_the_program_is_deleted(served, manager):
    name, old = served.publish()
    served.edit(name, "2")
    new = served.artifact(name)
    assert [request(a["url"]).digest for a in (old, new)] == [old["digest"], new["digest"]]
    base = f"programs/{served.name}/{name}"
    assert "generation 1 of" in one_line(manager.get(f"{base}/1"), 404)
    assert manager.get(f"{base}/latest.tar.gz").digest == new["digest"]
    served.delete(name)
    eventually(lambda: request(new["url"]).status == 404, seconds=2)
    assert "not found" in one_line(request(old["url"]), 404)


def test_a_url_never_answers_with_other_bytes_while_the_program_is_edited(served, manager):
    name, _ = served.publish()
    with ThreadPoolExecutor(1) as thread:
        editing = thread.submit(lambda: [served.edit(name, str(n)) for n in range(40)])
        seen = set()
        while not editing.done():
            artifact = served.get(name)["status"]["artifact"]
            assert request(artifact["url"]).digest == artifact["digest"]
            seen.add(artifact["digest"])
    assert len(seen) > 3


@pytest.fixture(scope="module")
def private(cluster):
    """A manager with --private-artifacts, its namespace, and a Program's name and artifact."""
    namespace = cluster.namespace()
    with ExitStack() as cleanup:
        flags = (f"--namespace={namespace.name}", "--private-artifacts")
        manager = Manager(cluster.sandbox, cleanup, *flags)
        yield manager, namespace, *namespace.publish()
        assert not manager.logged("Traceback")


def test_a_private_artifact_is_served_by_its_digest(private):
    *_, artifact = private
    answer = request(artifact["url"])
    assert answer.digest == artifact["digest"]
    assert answer.headers["Cache-Control"].startswith("private,")


def test_in_private_mode_all_refusals_look_the_same(private):
    manager, namespace, name, _ = private
    stalled = namespace.create()
    namespace.settled(stalled)
    refusals = set()
    for program in (name, stalled, "absent", "Invalid"):
        for route in ("1", "1.tar.gz", "latest.tar.gz", "Pulumi.yaml", NO_DIGEST, "x"):
            refusal = manager.get(f"programs/{namespace.name}/{program}/{route}")
            del refusal.headers["Date"]
            refusals.add((refusal.status, refusal.body, str(refusal.headers)))
    assert [refusal[:2] for refusal in refusals] == [(404, b"not found\n")]


def test_a_private_digest_is_in_no_event_and_no_log(private):
    manager, namespace, name, artifact = private
    request(artifact["url"])
    digest = artifact["digest"].removeprefix("sha256:")
    assert digest not in str(eventually(lambda: namespace.events(name, "NewArtifact")))
    assert not manager.logged(digest)
