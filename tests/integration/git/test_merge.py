"""What a checkout with `merge_into` holds. The host is a real `git http-backend`."""

import random
import shutil

import pytest
from dulwich.repo import Repo
from grpc import StatusCode

from agent.errors import GitRefused, Interrupted, InvalidInput, TooLarge
from agent.git import merge_limits
from agent.git.access import Access
from agent.git.checkout import Checkout
from agent.git.merge import merge
from agent.git.merge_record import MergeRecord
from agent.proto import workspace_pb2 as api
from tests.support.agent import ServedAgent, refusal
from tests.support.commands import flumi
from tests.support.git import git
from tests.support.projects import project

TEXT = "one\ntwo\nthree\nfour\nfive\n"
TOP = {"text": TEXT.replace("one", "ONE")}
BOTTOM = {"text": TEXT.replace("five", "FIVE")}
LARGE = {"large": random.Random(1).randbytes(200_000).hex()}


@pytest.fixture
def diverge(repository):
    """Commits to main and to a pull request's ref, and returns both. None removes a path."""

    def commit(files):
        for name in files:
            if files[name] is None:
                repository.git("rm", "-r", name)
        return repository.commit({name: text for name, text in files.items() if text is not None})

    def run(on_main, on_request, before=None):
        commit({"text": TEXT} | (before or {}))
        repository.git("checkout", "--detach")
        request = commit(on_request)
        repository.git("update-ref", "refs/pull/1/head", request)
        repository.git("checkout", "main")
        return commit(on_main), request

    return run


@pytest.fixture
def merged(repository, target, warnings):
    def run(base, commit, **options):
        access = Access()
        Checkout(repository.url, commit, access, warnings.append, merge_into=base, **options).into(
            target
        )
        record = MergeRecord.read(target)
        assert record.tree == git(target, "rev-parse", "HEAD^{tree}")
        assert git(target, "status", "--porcelain") == ""
        if record.unmerged:
            assert git(target, "rev-parse", "HEAD") == commit
        return record

    return run


@pytest.mark.parametrize("version_2", [False, True], ids=["v0", "v2"])
def test_a_pull_request_is_merged_as_by_git(host, repository, diverge, merged, target, version_2):
    host.speaks_version_2 = version_2
    base, commit = diverge(TOP | {"a/main": ""}, BOTTOM | {"a/request": ""})
    record = merged(base, commit, shallow=True)
    assert record.tree == repository.git("merge-tree", "--write-tree", base, commit)
    assert (target / "text").read_text() == "ONE\ntwo\nthree\nfour\nFIVE\n"
    assert git(target, "log", "-1", "--format=%P %s") == f"{base} {commit} Merge {commit[:12]}"
    git(target, "fsck", "--strict")
    head = git(target, "rev-parse", "HEAD")
    shutil.rmtree(target)
    merged(base, commit)
    assert git(target, "rev-parse", "HEAD") == head


def test_a_commit_that_has_its_base_needs_no_merge(repository, merged, target):
    commit = repository.commit(TOP)
    for base in (repository.first, commit):
        assert merged(base, commit).unmerged == ""
        assert git(target, "rev-parse", "HEAD") == commit


def test_a_base_may_already_have_the_commit(repository, merged):
    assert merged(repository.commit(TOP), repository.first).unmerged == "its base already has it"


def test_unrelated_histories_are_not_merged(repository, merged):
    repository.git("checkout", "--orphan", "other")
    record = merged(repository.first, repository.commit(TOP))
    assert record.unmerged == "it has no history in common with its base"


def test_an_earlier_merge_of_the_base_moves_the_merge_base(repository, diverge, merged):
    base, commit = diverge(TOP, BOTTOM)
    later = repository.commit({"text": TEXT.replace("one", "1")})
    repository.git("checkout", "-b", "request", commit)
    repository.git("merge", base)
    tree = repository.git("merge-tree", "--write-tree", later, "request")
    assert merged(later, repository.git("rev-parse", "request")).tree == tree


def test_several_merge_bases_are_not_merged(repository, diverge, merged):
    base, commit = diverge(TOP, BOTTOM)
    repository.git("merge", commit)
    repository.git("checkout", "-b", "request", commit)
    repository.git("merge", base)
    tips = repository.git("rev-parse", "main", "request").split()
    assert "several merge bases" in merged(*tips).unmerged


def test_a_conflict_names_its_file(diverge, merged, warnings):
    record = merged(*diverge(TOP, {"text": TEXT.replace("one", "1")}))
    assert record.unmerged == "it conflicts with its base in 'text'"
    assert warnings == [f"the commit is checked out without a merge, because {record.unmerged}"]


def with_tail(files, tail):
    return {"text": files["text"] + tail}


@pytest.mark.parametrize(
    ("on_main", "on_request", "before", "path"),
    [
        (TOP, {"text": TEXT.replace("two", "2")}, {}, "text"),
        (TOP, {"text": None}, {}, "text"),
        (TOP, {"text": None, "moved": TEXT}, {}, "text"),
        ({"text": None}, {"text": None, "moved": TEXT}, {}, "text"),
        ({"a": "file"}, {"a/b": "in a folder"}, {}, "a"),
        ({"a": None, "b/old": "old"}, {"a/new": "new"}, {"a/old": "old"}, "a"),
        (TOP, with_tail(BOTTOM, "\0"), {}, "text"),
        (TOP, with_tail(BOTTOM, "x" * 2**20), {}, "text"),
        (TOP, BOTTOM, {".gitattributes": "t* merge=own"}, "text"),
    ],
    ids=[
        *("adjacent", "removed", "renamed", "removed and renamed", "file and folder"),
        *("folder renamed", "binary", "large", "driver"),
    ],
)
def test_a_doubt_leaves_the_commit_as_it_is(diverge, merged, on_main, on_request, before, path):
    record = merged(*diverge(on_main, on_request, before))
    assert record.unmerged == f"it may conflict with its base in '{path}'"


def test_the_attributes_of_other_files_do_not_matter(diverge, merged):
    assert merged(*diverge(TOP, BOTTOM, {".gitattributes": "*.png binary"})).unmerged == ""


def test_the_reason_is_short_and_printable(diverge, merged):
    path = "line\nbreak/" * 60 + "file"
    reason = merged(*diverge({path: "a"}, {path: "b"})).unmerged
    assert len(reason) < 200
    assert reason.isprintable()
    assert reason.endswith("/file'")


def test_a_malformed_date_does_not_stop_a_merge(repository, diverge, merged):
    base, commit = diverge(TOP, BOTTOM)
    tree = repository.git("rev-parse", f"{commit}^{{tree}}")
    person = "A <a@example.com> soon +0100"
    text = f"tree {tree}\nparent {commit}\nauthor {person}\ncommitter {person}\n\nodd\n"
    odd = repository.git("hash-object", "-w", "--literally", "--stdin", "-t", "commit", input=text)
    repository.git("update-ref", "refs/pull/1/head", odd)
    assert merged(base, odd).tree == repository.git("merge-tree", "--write-tree", base, commit)


def test_a_merge_has_a_limit_on_its_work(diverge, merged, monkeypatch):
    monkeypatch.setattr(merge_limits, "_MAX_STEPS", 500)
    assert "too large" in merged(*diverge(TOP, BOTTOM)).unmerged


def test_a_merge_can_be_cancelled(repository, diverge):
    def cancel(_):
        raise Interrupted("cancelled")

    commits = [each.encode() for each in diverge(TOP, BOTTOM)]
    with Repo(repository.folder) as repo, pytest.raises(Interrupted):
        merge(repo.object_store, *commits, cancel)


def test_the_checkout_after_a_merge_downloads_only_what_is_new(
    host, repository, diverge, merged, check_out, warnings
):
    _, commit = commits = diverge(TOP | LARGE, BOTTOM)
    merged(*commits)
    host.bytes_sent = 0
    merged(repository.commit({"more": ""}), commit)
    repository.commit({"text": "last"})
    assert check_out(repository.url) == "last"
    assert host.bytes_sent < 20_000
    assert warnings == []


def test_a_shallow_checkout_gets_its_history_for_a_merge(repository, diverge, merged, check_out):
    commits = diverge(TOP, BOTTOM)
    check_out(repository.url, shallow=True)
    assert merged(*commits, shallow=True).unmerged == ""


def test_a_large_history_gets_no_advice_to_fetch_shallow(diverge, merged, monkeypatch):
    monkeypatch.setenv("FLUMI_MAX_DOWNLOAD_BYTES", "50000")
    with pytest.raises(TooLarge, match=r"no limit\)$"):
        merged(*diverge(LARGE, BOTTOM))


def test_the_base_must_be_the_hash_of_a_commit_that_exists(repository, merged):
    with pytest.raises(InvalidInput, match="full hash"):
        merged("main", repository.first)
    with pytest.raises(GitRefused, match=f"has no commit {'a' * 40}"):
        merged("a" * 40, repository.first)


def test_a_load_reports_the_merge_whoever_made_it(
    host, repository, diverge, target, pulumi_env, cleanup
):
    base, commit = diverge(TOP, BOTTOM, project())
    rival = repository.commit({"text": TEXT.replace("five", "5")})
    flags = (f"--git-url={repository.url}", f"--git-revision={commit}", f"--git-merge-into={rival}")
    flumi("agent", "init", "-t", target, *flags)
    agent = ServedAgent(target, pulumi_env, cleanup, "--skip-install")

    def load(merge_into):
        source = api.GitCommit(
            url=repository.url, commit=commit, merge_into=merge_into, shallow=True
        )
        result = agent.Load(api.LoadRequest(git=source))
        return result.git_tree, result.unmerged

    own_tree = repository.git("rev-parse", f"{commit}^{{tree}}")
    host.requests.clear()
    assert load(rival) == load(rival) == (own_tree, "it conflicts with its base in 'text'")
    assert host.requests == []
    assert (
        load(base) == load(base) == (repository.git("merge-tree", "--write-tree", base, commit), "")
    )
    assert load("") == (own_tree, "")
    assert refusal(load, "main").code() == StatusCode.INVALID_ARGUMENT
