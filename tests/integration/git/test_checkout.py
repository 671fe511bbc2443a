"""What a checkout holds, and what it downloads. The host is a real `git http-backend`."""

import os
import random
import re

import pytest

from agent.errors import CorruptArchive, GitRefused, GitUnreachable, TooLarge, UnsafeEntry
from agent.fetch.target import take_source
from tests.support.commands import flumi
from tests.support.git import LFS_POINTER, git
from tests.support.servers import reply

LARGE = {"large": random.Random(1).randbytes(200_000).hex()}
SHALLOW_OR_NOT = pytest.mark.parametrize("shallow", [False, True], ids=["full", "shallow"])
EITHER_PROTOCOL = pytest.mark.parametrize("version_2", [False, True], ids=["v0", "v2"])


def commit_tree(repository, *entries):
    """Commit a tree that `git add` would refuse to make. An entry is a mode, a name and a hash."""
    raw = b"".join(f"{mode} {name}\0".encode() + bytes.fromhex(sha) for mode, name, sha in entries)
    (repository.folder / "raw").write_bytes(raw)
    tree = repository.git("hash-object", "-w", "-t", "tree", "--literally", "raw")
    commit = repository.git("commit-tree", tree, "-m", "odd")
    repository.git("update-ref", "refs/heads/main", commit)
    return tree


@EITHER_PROTOCOL
@pytest.mark.parametrize(
    ("revision", "text"),
    [
        *(("main", "two"), ("refs/heads/main", "two"), ("HEAD", "two"), ("both", "two")),
        *(("light", "one"), ("v1", "one"), ("refs/tags/v1", "one"), ("refs/tags/both", "one")),
    ],
)
def test_branches_and_tags_go_by_short_or_full_names(
    host, repository, check_out, revision, text, version_2
):
    host.speaks_version_2 = version_2
    repository.git("tag", "light")
    repository.git("tag", "both")
    repository.git("tag", "--annotate", "--message=release", "v1")
    repository.commit({"text": "two"})
    repository.git("branch", "both")
    assert check_out(repository.url, revision) == text


@EITHER_PROTOCOL
@SHALLOW_OR_NOT
def test_a_commit_need_not_be_a_tip(host, repository, check_out, shallow, version_2):
    host.speaks_version_2 = version_2
    repository.commit({"text": "two"})
    assert check_out(repository.url, repository.first.upper(), shallow) == "one"


@EITHER_PROTOCOL
@pytest.mark.parametrize(
    ("revision", "words"),
    [("a" * 40, "has no commit"), ("gone", 'no branch or tag "gone"'), ("abc1234", "40 digits")],
)
def test_a_missing_revision_is_named(
    host, repository, check_out, target, revision, words, version_2
):
    host.speaks_version_2 = version_2
    with pytest.raises(GitRefused, match=words):
        check_out(repository.url, revision)
    assert not target.exists()


@pytest.mark.parametrize(("shallow", "commits"), [(False, "2"), (True, "1")])
def test_git_itself_finds_the_checkout_sound(repository, check_out, target, shallow, commits):
    (repository.folder / "run.sh").touch(0o755)
    commit = repository.commit({"a/b ü/c": "deep"})
    check_out(repository.url, shallow=shallow)
    git(target, "fsck", "--strict")
    assert git(target, "status", "--porcelain") == ""
    assert git(target, "rev-parse", "HEAD") == commit
    assert git(target, "rev-list", "--count", "HEAD") == commits
    assert git(target, "remote", "get-url", "origin") == repository.url
    assert os.access(target / "run.sh", os.X_OK)


@pytest.mark.parametrize("date", ["1300000000", "1300000000 0100", "soon +0100"])
def test_a_malformed_date_is_fetched_as_by_git_clone(repository, check_out, tmp_path, date):
    def store(kind, text):
        return repository.git("hash-object", "-w", "--literally", "--stdin", "-t", kind, input=text)

    person = f"A <a@example.com> {date}"
    tree = repository.git("rev-parse", "HEAD^{tree}")
    odd = store("commit", f"tree {tree}\nauthor {person}\ncommitter {person}\n\nodd\n")
    tag = store("tag", f"object {odd}\ntype commit\ntag v1\ntagger {person}\n\nodd\n")
    repository.git("update-ref", "refs/heads/main", odd)
    repository.git("update-ref", "refs/tags/v1", tag)
    assert check_out(repository.url, tag) == "one"
    repository.commit({"text": "two"})
    git(tmp_path, "clone", repository.url, "clone")
    assert check_out(repository.url) == "two"


def test_a_pack_that_was_damaged_on_its_way_is_refused(host, repository, check_out):
    host.alter = lambda body: re.sub(rb"(?s)(PACK.{30}).", rb"\1?", body)
    with pytest.raises(CorruptArchive, match="damaged or incomplete"):
        check_out(repository.url)


def test_a_second_checkout_has_the_tags_as_they_are_now(repository, check_out, target):
    repository.git("tag", "old")
    check_out(repository.url)
    for change, tags in ((["new"], "new\nold"), (["--delete", "old", "new"], "")):
        repository.git("tag", *change)
        check_out(repository.url)
        assert git(target, "tag") == tags


def test_a_full_checkout_has_the_tags(repository, check_out, target):
    repository.git("tag", "--annotate", "--message=release", "v1")
    repository.commit({})
    check_out(repository.url)
    assert git(target, "describe").startswith("v1-1-g")


@EITHER_PROTOCOL
@SHALLOW_OR_NOT
def test_a_second_checkout_downloads_only_what_is_new(
    host, repository, check_out, target, shallow, version_2
):
    host.speaks_version_2 = version_2
    repository.commit(LARGE | {"removed": ""})
    check_out(repository.url, shallow=shallow)
    first, host.bytes_sent = host.bytes_sent, 0
    (repository.folder / "removed").unlink()
    repository.commit({"text": "two"})
    assert check_out(repository.url, shallow=shallow) == "two"
    assert host.bytes_sent < first / 20
    assert not (target / "removed").exists()
    git(target, "fsck", "--strict")


@SHALLOW_OR_NOT
def test_a_force_push_is_followed(repository, check_out, target, shallow):
    repository.commit({"text": "two"})
    check_out(repository.url, shallow=shallow)
    repository.commit({"text": "rewritten"}, "--amend")
    repository.git("reflog", "expire", "--expire=now", "--all")
    repository.git("gc", "--prune=now")
    assert check_out(repository.url, shallow=shallow) == "rewritten"
    git(target, "fsck", "--strict")


def test_a_full_checkout_after_a_shallow_one_has_the_history(repository, check_out, target):
    repository.commit({})
    check_out(repository.url, shallow=True)
    check_out(repository.url)
    assert git(target, "rev-list", "--count", "HEAD") == "2"


@pytest.mark.parametrize("pattern", ["HEAD", "config", "objects/pack/*.idx", "objects/pack/*.pack"])
def test_a_damaged_earlier_checkout_is_not_built_on(repository, check_out, target, pattern):
    repository.commit(LARGE)
    check_out(repository.url)
    (file,) = (target / ".git").glob(pattern)
    file.unlink()
    file.write_text("damaged")
    repository.commit({"text": "two"})
    assert check_out(repository.url) == "two"


@pytest.mark.parametrize(
    ("variable", "words"),
    [
        ("FLUMI_MAX_DOWNLOAD_BYTES", "2000 downloaded bytes.*or fetch shallow"),
        ("FLUX_MAX_UNTAR_SIZE_BYTES", "2000 unpacked bytes"),
    ],
)
def test_a_size_limit_holds_and_keeps_the_last_checkout(
    repository, check_out, target, monkeypatch, variable, words
):
    check_out(repository.url)
    repository.commit(LARGE | {"text": "two"})
    monkeypatch.setenv(variable, "2000")
    with pytest.raises(TooLarge, match=f"the repository is too large.*{words}"):
        check_out(repository.url)
    assert (target / "text").read_text() == "one"


@pytest.mark.parametrize("is_delta", [False, True])
def test_a_large_file_in_the_history_is_refused_before_it_is_held_in_memory(
    repository, check_out, monkeypatch, is_delta
):
    part = LARGE["large"][:3000]
    if is_delta:  # The host then sends the large file as a small change to this one.
        repository.commit({"large": part})
        check_out(repository.url)
    repository.commit({"large": part * 20})
    repository.commit({"large": ""})
    monkeypatch.setenv("FLUX_MAX_UNTAR_SIZE_BYTES", "50000")
    with pytest.raises(TooLarge, match="or fetch shallow"):
        check_out(repository.url)
    assert check_out(repository.url, shallow=True) == "one"


def test_a_dropped_connection_does_not_turn_into_a_fetch_of_everything(host, repository, check_out):
    kind = {"Content_Type": "application/x-git-upload-pack-result"}
    host.intercept = lambda h: len(host.requests) == 3 and not reply(h, 200, b"00", **kind)
    with pytest.raises(GitUnreachable):
        check_out(repository.url, repository.first, shallow=True)
    assert len(host.requests) == 3


def test_a_small_commit_with_countless_files_meets_the_limit(repository, check_out, monkeypatch):
    entry = ("100644", repository.git("rev-parse", "HEAD:text"))
    for _ in range(9):
        entry = ("40000", commit_tree(repository, *((entry[0], n, entry[1]) for n in range(10))))
    monkeypatch.setenv("FLUMI_MAX_ENTRIES", "50")
    with pytest.raises(TooLarge, match="50 files and folders"):
        check_out(repository.url)


@pytest.mark.parametrize("name", ["..", "../out", "/tmp/out", ".git", ".GIT", "a/b"])
def test_no_path_leaves_the_checkout_or_enters_its_git_folder(repository, check_out, target, name):
    commit_tree(repository, ("100644", name, repository.git("rev-parse", "HEAD:text")))
    with pytest.raises(UnsafeEntry, match="refusing the commit"):
        check_out(repository.url)
    assert not target.exists()


def test_every_link_that_stays_inside_is_made_and_no_other(repository, check_out, target):
    inside = {
        "a/up": "../text",
        "a/top": "..",
        "a/down-and-up": "../parts/../text",
        "a/through-a-link": "top/parts/../text",
        "dangling": "node_modules/x",
    }
    others = {
        "absolute": str(target),
        "a/out": "../../x",
        "a/out-and-in": "../../target/text",
        "a/above-a-link": "top/..",
        "a/through-one-that-leaves": "out/..",
        "loop": "loop",
    }
    for name, place in (inside | others).items():
        repository.link(name, place)
    repository.commit({"parts/file": ""})
    check_out(repository.url)
    assert {name for name in inside | others if (target / name).is_symlink()} == set(inside)
    assert (target / "a/down-and-up").read_text() == "one"
    assert {each.path for each in take_source(target)[1]} == set(others)
    assert check_out(repository.url, repository.first) == "one"
    assert not (target / "a").exists()


def test_what_a_checkout_lacks_is_named(repository, check_out, warnings):
    repository.submodule("vendor")
    reserved = {".flumi-staging/a": "", ".flumi-files.json": ""}
    repository.commit({"a\\b": "", "logo.png": LFS_POINTER} | reserved)
    check_out(repository.url)
    assert warnings[0].partition(": ")[2].split("; ") == [
        "'.flumi-staging' has a name that flumi reserves",
        r"'a\\b' has a backslash in its name",
        "'logo.png' is a Git LFS pointer",
        "'vendor' is a submodule",
    ]


def test_the_init_command_takes_the_other_operators_flags(host, repository, target):
    host.login = "git:hunter2"
    commit = repository.commit({"infra/text": "two"})
    flags = (f"--git-url={repository.url}", f"--git-revision={commit}")
    env = os.environ | {"GIT_TOKEN": "hunter2", "GIT_SHALLOW": "true"}
    link = target.with_name("link")
    flumi("agent", "init", "-t", target, *flags, "--link", link, "--link-dir=infra", env=env)
    assert (link / "text").read_text() == "two"
    assert git(target, "rev-list", "--count", "HEAD") == "1"
