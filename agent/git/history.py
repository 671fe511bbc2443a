"""Reads from a checkout what a commit holds, and which commits lead to it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from dulwich.object_store import DiskObjectStore
from dulwich.objects import ObjectID
from dulwich.repo import Repo

from agent.diffs import Commit
from agent.git.objects import commit_and_tree

_MAX_SEARCHED = 1000


def tree_of(root: Path, commit: str) -> str:
    """Return the hash of the commit's files. Two commits with the same files have the same."""
    with Repo(root) as repository:
        return commit_and_tree(repository.object_store, ObjectID(commit.encode()))[1].decode()


def commits_since(root: Path, earlier: str) -> list[Commit]:
    """Return the commits from the checked-out one back to that one, as `git log --first-parent`.

    Return none if the checkout does not have that line of commits, as a shallow one does not.
    """
    found: list[Commit] = []
    with Repo(root) as repository, suppress(KeyError):
        for commit in islice(
            _first_parents(repository.object_store, repository.head()), _MAX_SEARCHED
        ):
            if commit.id == earlier:
                return found
            found.append(commit)
    return []


def _first_parents(store: DiskObjectStore, start: ObjectID) -> Iterator[Commit]:
    """Yield the commit and its ancestors. Their dates are not parsed, since some are malformed."""
    commit = start
    while commit:
        header, _, message = store.get_raw(commit)[1].partition(b"\n\n")
        subject = message.partition(b"\n")[0].decode(errors="replace")
        yield Commit(id=commit.decode(), subject=subject)
        parents = (line for line in header.split(b"\n") if line.startswith(b"parent "))
        commit = ObjectID(next(parents, b"").removeprefix(b"parent "))
