"""Checks out one commit. It downloads only what the folder's last checkout does not have.

The checkout has a real .git folder, because Pulumi and many programs read it.
"""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dulwich.config import ConfigFile, StackedConfig
from dulwich.index import Index
from dulwich.objects import ObjectID
from dulwich.refs import HEADREF
from dulwich.repo import Repo

from agent.errors import AgentError, CorruptArchive, GitRefused, InvalidInput, TooLarge
from agent.fetch.limits import Limits
from agent.fetch.staging import Download
from agent.fetch.unpack import RECORD
from agent.git import refs
from agent.git.access import Access
from agent.git.fetching import Fetcher
from agent.git.merge import merge
from agent.git.merge_limits import Unmergeable
from agent.git.merge_record import MergeRecord
from agent.git.objects import commit_and_tree
from agent.git.remote import Remote
from agent.git.transfer import GitBusy, Transfer
from agent.git.urls import parse_url
from agent.git.work_tree import WorkTree
from agent.project.omissions import Omission

DEFAULT_SECONDS = 300
_MAX_PACKS = 50
_ORIGIN = (b"remote", b"origin")


class Checkout(Download):
    """One commit to check out.

    The constructor checks its arguments. If the revision is a name, it asks the host for the
    commit. With `merge_into`, it checks out what merging the commit into that one would give, and
    leaves a `MergeRecord`.
    """

    def __init__(
        self,
        url: str,
        revision: str,
        access: Access,
        warn: Callable[[str], None],
        *,
        shallow: bool = False,
        merge_into: str = "",
        seconds: float = DEFAULT_SECONDS,
    ) -> None:
        parsed = parse_url(url)
        if isinstance(parsed, str):
            raise InvalidInput(f"the repository's URL {parsed}")
        if merge_into and not refs.is_commit(merge_into):
            raise InvalidInput(f"cannot merge into {merge_into[:100]!r}: give a commit's full hash")
        self._limits = Limits.from_environment().for_subject("the repository")
        self._remote = Remote(parsed, access)
        self._commit = ObjectID(_commit_for(revision, self._remote).encode())
        self._base = ObjectID(merge_into.lower().encode())
        self._shallow = shallow and not merge_into
        self._seconds = seconds
        identity = f"{parsed} {self._commit.decode()} shallow={self._shallow}"
        if self._base:
            identity += f" merge_into={self._base.decode()}"
        super().__init__(identity, warn)

    def stage(
        self,
        staged: Path,
        pause: Callable[[float], None] = time.sleep,
        *,
        target: Path,
        retries: bool = True,
    ) -> list[Omission]:
        transfer = Transfer(self._limits.download, self._seconds, pause)
        while True:
            try:
                return self._stage_once(staged, target, transfer)
            except GitBusy as busy:
                if not retries or busy.seconds >= transfer.seconds_left:
                    raise
                self._warn(f"{busy}; trying again in {busy.seconds:.0f} s, as the host asks")
                _empty(staged)
                pause(busy.seconds)

    def _stage_once(self, staged: Path, target: Path, transfer: Transfer) -> list[Omission]:
        if (target / ".git").is_dir():
            with suppress(CorruptArchive, OSError), self._reporting_damage():
                return self._check_out(staged, transfer, earlier=target)
            self._warn("the earlier checkout cannot be used, so the download starts from nothing")
            _empty(staged)
        with self._reporting_damage():
            return self._check_out(staged, transfer, earlier=None)

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        """Turn an unexpected error in the block into CorruptArchive.

        dulwich has no single class for the errors that damaged data causes.
        """
        try:
            yield
        except (AgentError, OSError):
            raise
        except Exception as error:
            raise CorruptArchive(f"{self._remote.url} sent damaged or incomplete data") from error

    def _check_out(self, staged: Path, transfer: Transfer, earlier: Path | None) -> list[Omission]:
        with Repo.init(staged, config=StackedConfig([])) as repo:
            config = repo.get_config()
            config.set(_ORIGIN, b"url", str(self._remote.url).encode())
            config.write_to_path()
            (staged / ".git/info/exclude").write_text(f"/{RECORD}\n")
            known = self._adopt_objects(repo, earlier) if earlier else []
            if not (self._shallow and self._commit in repo.object_store):  # Tags may have changed.
                self._download(repo, known, transfer)
            wanted = self._merge(repo, transfer.pause) if self._base else self._commit
            commit, tree_id = commit_and_tree(repo.object_store, wanted)
            tree = WorkTree(repo.object_store, staged, self._limits, transfer.pause)
            omitted = tree.write(tree_id)
            index = Index(repo.index_path(), read=False)
            index.update(dict(tree.index_entries()))
            index.write()
            (staged / ".git/HEAD").write_bytes(commit + b"\n")
        return omitted

    def _adopt_objects(self, repo: Repo, earlier: Path) -> list[ObjectID]:
        """Link the earlier checkout's packs into this one, and return the commits it fetched."""
        packs = list((earlier / ".git/objects/pack").glob("pack-*.pack"))
        url = ConfigFile.from_path(earlier / ".git/config").get(_ORIGIN, b"url")
        # Each fetch adds a pack, so a pod that lives long has to start again at some point.
        has_room = self._limits.download.allows(sum(pack.stat().st_size for pack in packs))
        if url.decode() != str(self._remote.url) or len(packs) >= _MAX_PACKS or not has_room:
            return []
        with Repo(earlier) as old:
            if old.get_shallow() and not self._shallow:
                return []
            for file in (*packs, *(pack.with_suffix(".idx") for pack in packs)):
                os.link(file, Path(repo.object_store.pack_dir, file.name))
            repo.update_shallow(old.get_shallow(), None)
            fetched = [old.refs[HEADREF]]
        if MergeRecord.exists_in(earlier):  # Its HEAD may be a commit that the host does not have.
            record = MergeRecord.read(earlier)
            fetched = [ObjectID(record.base.encode()), ObjectID(record.commit.encode())]
        return [commit_and_tree(repo.object_store, each)[0] for each in fetched]

    def _download(self, repo: Repo, known: list[ObjectID], transfer: Transfer) -> None:
        fetcher = Fetcher(repo, self._remote, self._limits, transfer, shallow=self._shallow)
        try:
            if self._base:
                fetcher.download(self._base, known)
                known = [*known, self._base]
            fetcher.download(self._commit, known)
        except TooLarge as error:
            if self._shallow or self._base:
                raise error from None
            raise TooLarge(f"{error}, or fetch shallow") from None

    def _merge(self, repo: Repo, pause: Callable[[float], None]) -> ObjectID:
        """Merge if that is possible, record the outcome, and return the commit to check out."""
        store = repo.object_store
        base = commit_and_tree(store, self._base)[0]
        commit = commit_and_tree(store, self._commit)[0]
        unmerged = ""
        try:
            result = merge(store, base, commit, pause)
        except Unmergeable as reason:
            result = commit
            unmerged = str(reason)
            self._warn(f"the commit is checked out without a merge, because {unmerged}")
        tree = commit_and_tree(store, result)[1]
        record = MergeRecord(base.decode(), commit.decode(), tree.decode(), unmerged)
        record.write(Path(repo.path))
        return result


def _empty(folder: Path) -> None:
    shutil.rmtree(folder)
    folder.mkdir()


def _commit_for(revision: str, remote: Remote) -> str:
    if refs.is_commit(revision):
        return revision.lower()
    if not refs.is_ref_name(revision):
        raise InvalidInput(f"{revision[:100]!r} is not the name of a commit, a branch or a tag")
    commits = remote.resolve([revision])
    name = refs.first_match(revision, commits)
    if name is None:
        raise GitRefused(refs.explain_missing(revision, remote.url))
    return commits[name]
