"""Checks out one commit. It downloads only what the folder's last checkout does not have.

The checkout has a real .git folder, because Pulumi and many programs read it.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from dulwich.config import ConfigFile, StackedConfig
from dulwich.index import Index
from dulwich.object_store import ObjectStoreGraphWalker
from dulwich.objects import ObjectID
from dulwich.refs import HEADREF, Ref, check_ref_format, write_packed_refs
from dulwich.repo import Repo

from agent.errors import AgentError, CorruptArchive, GitBrokeOff, GitRefused, InvalidInput, TooLarge
from agent.fetch.limits import Limits
from agent.fetch.staging import Download
from agent.fetch.unpack import RECORD
from agent.git import refs
from agent.git.access import Access
from agent.git.objects import add_pack, commit_and_tree
from agent.git.packs import check_object_sizes
from agent.git.remote import Remote
from agent.git.transfer import GitBusy, Transfer
from agent.git.urls import parse_url
from agent.git.work_tree import WorkTree
from agent.project.omissions import Omission

DEFAULT_SECONDS = 300
_MAX_PACKS = 50
_PEELED = refs.PEELED.encode()
_NO_SUCH_COMMIT = "not our ref"
_ORIGIN = (b"remote", b"origin")


class Checkout(Download):
    """One commit to check out.

    The constructor checks its arguments. If the revision is a name, it asks the host for the
    commit.
    """

    def __init__(
        self,
        url: str,
        revision: str,
        access: Access,
        warn: Callable[[str], None],
        *,
        shallow: bool = False,
        seconds: float = DEFAULT_SECONDS,
    ) -> None:
        parsed = parse_url(url)
        if isinstance(parsed, str):
            raise InvalidInput(f"the repository's URL {parsed}")
        self._limits = Limits.from_environment().for_subject("the repository")
        self._remote = Remote(parsed, access)
        self._commit = ObjectID(_commit_for(revision, self._remote).encode())
        self._shallow = shallow
        self._seconds = seconds
        super().__init__(f"{parsed} {self._commit.decode()} shallow={shallow}", warn)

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
            base = self._adopt_objects(repo, earlier) if earlier else None
            if not (self._shallow and self._commit in repo.object_store):  # Tags may have changed.
                self._download(repo, base, transfer)
            commit, tree_id = commit_and_tree(repo.object_store, self._commit)
            tree = WorkTree(repo.object_store, staged, self._limits, transfer.pause)
            omitted = tree.write(tree_id)
            index = Index(repo.index_path(), read=False)
            index.update(dict(tree.index_entries()))
            index.write()
            (staged / ".git/HEAD").write_bytes(commit + b"\n")
        return omitted

    def _adopt_objects(self, repo: Repo, earlier: Path) -> ObjectID | None:
        """Link the earlier checkout's packs into this one, and return its commit."""
        packs = list((earlier / ".git/objects/pack").glob("pack-*.pack"))
        url = ConfigFile.from_path(earlier / ".git/config").get(_ORIGIN, b"url")
        # Each fetch adds a pack, so a pod that lives long has to start again at some point.
        has_room = self._limits.download.allows(sum(pack.stat().st_size for pack in packs))
        if url.decode() != str(self._remote.url) or len(packs) >= _MAX_PACKS or not has_room:
            return None
        with Repo(earlier) as old:
            if old.get_shallow() and not self._shallow:
                return None
            for file in (*packs, *(pack.with_suffix(".idx") for pack in packs)):
                os.link(file, Path(repo.object_store.pack_dir, file.name))
            repo.update_shallow(old.get_shallow(), None)
            return commit_and_tree(repo.object_store, old.refs[HEADREF])[0]

    def _download(self, repo: Repo, base: ObjectID | None, transfer: Transfer) -> None:
        try:
            # A host with git's older protocol may send only the tips of its refs.
            if not self._fetch(repo, base, transfer, everything=False):
                repo.update_shallow(None, repo.get_shallow())
                self._fetch(repo, None, transfer, everything=True)
        except TooLarge as error:
            if self._shallow:
                raise error from None
            raise TooLarge(f"{error}, or fetch shallow") from None
        if self._commit not in repo.object_store:
            raise GitRefused(f"{self._remote.url} has no commit {self._commit.decode()}")

    def _fetch(
        self, repo: Repo, base: ObjectID | None, transfer: Transfer, *, everything: bool
    ) -> bool:
        """Fetch the commit or, with `everything`, all refs.

        Return False if the host may have the commit, but will not send it on its own.
        """
        transfer.start_exchange()
        store = repo.object_store
        listed: dict[Ref, ObjectID] = {}
        versions = []
        is_shallow = self._shallow and not everything

        def wanted(refs: Mapping[Ref, ObjectID], depth: int | None = None) -> list[ObjectID]:
            listed.update(refs)
            versions.append(client.protocol_version)
            if everything:
                return sorted({listed[name] for name in listed if not name.endswith(_PEELED)})
            tags = () if is_shallow else _tags_in(listed).values()
            wants = dict.fromkeys((_tip_for(self._commit, listed), *tags))
            return [each for each in wants if each not in store]

        walker = ObjectStoreGraphWalker([base] if base else [], lambda _: [], repo.get_shallow())
        # Keep the download next to the new files, because /tmp may be read-only.
        with tempfile.TemporaryFile(dir=Path(repo.path).parent) as pack:
            try:
                with self._remote.client(transfer) as client:
                    result = client.fetch_pack(
                        self._remote.url.path.encode(),
                        wanted,
                        walker,
                        partial(_write, pack),
                        depth=1 if is_shallow else None,
                        ref_prefix=[b"refs/"] if everything else [b"HEAD", b"refs/tags/"],
                    )
            except GitBrokeOff:
                is_older_protocol = versions and versions != [2]
                if everything or not (is_older_protocol or _NO_SUCH_COMMIT in transfer.error_text):
                    raise
                return not is_older_protocol
            if pack.tell():
                check_object_sizes(pack, self._limits.unpacked, transfer.pause)
                add_pack(store, pack)
        repo.update_shallow(result.new_shallow, result.new_unshallow)
        _keep_tags(repo, {} if self._shallow else listed)
        return versions == [2] or self._commit in store


def _empty(folder: Path) -> None:
    shutil.rmtree(folder)
    folder.mkdir()


def _write(pack: IO[bytes], data: bytes) -> int:
    try:
        return pack.write(data)
    except OSError as error:  # As an OSError, this would be taken for the host's fault.
        raise AgentError(f"cannot store the repository: {error.strerror}") from None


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


def _tip_for(commit: ObjectID, listed: Mapping[Ref, ObjectID]) -> ObjectID:
    """Return the object to ask for: an annotated tag of the commit, or else the commit.

    A host that sends only the tips of its refs sends the commit if it is asked for the tag.
    """
    tags = (tag for name, tag in listed.items() if listed.get(Ref(name + _PEELED)) == commit)
    return next(tags, commit)


def _tags_in(listed: Mapping[Ref, ObjectID]) -> dict[Ref, ObjectID]:
    tags = (name for name in listed if name.startswith(b"refs/tags/") and check_ref_format(name))
    return {name: listed[name] for name in tags}


def _keep_tags(repo: Repo, listed: Mapping[Ref, ObjectID]) -> None:
    tags = {name: tag for name, tag in _tags_in(listed).items() if tag in repo.object_store}
    if tags:  # dulwich cannot read an empty file.
        with Path(repo.controldir(), "packed-refs").open("wb") as file:
            write_packed_refs(file, tags)
