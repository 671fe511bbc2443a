"""Downloads commits and tags into a repository."""

import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO

from dulwich.object_store import ObjectStoreGraphWalker
from dulwich.objects import ObjectID
from dulwich.refs import Ref, check_ref_format, write_packed_refs
from dulwich.repo import Repo

from agent.errors import AgentError, GitBrokeOff, GitRefused
from agent.fetch.limits import Limits
from agent.git.objects import add_pack
from agent.git.packs import check_object_sizes
from agent.git.refs import PEELED
from agent.git.remote import Remote
from agent.git.transfer import Transfer

_PEELED = PEELED.encode()
_NO_SUCH_COMMIT = "not our ref"


class Fetcher:
    def __init__(
        self, repo: Repo, remote: Remote, limits: Limits, transfer: Transfer, *, shallow: bool
    ) -> None:
        self._repo = repo
        self._remote = remote
        self._limits = limits
        self._transfer = transfer
        self._shallow = shallow

    def download(self, commit: ObjectID, known: Sequence[ObjectID]) -> None:
        """Download the commit. The host leaves out what the `known` commits have."""
        # A host with git's older protocol may send only the tips of its refs.
        if not self._fetch(commit, known, everything=False):
            self._repo.update_shallow(None, self._repo.get_shallow())
            self._fetch(commit, [], everything=True)
        if commit not in self._repo.object_store:
            raise GitRefused(f"{self._remote.url} has no commit {commit.decode()}")

    def _fetch(self, commit: ObjectID, known: Sequence[ObjectID], *, everything: bool) -> bool:
        """Fetch the commit or, with `everything`, all refs.

        Return False if the host may have the commit, but will not send it on its own.
        """
        repo = self._repo
        transfer = self._transfer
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
            wants = dict.fromkeys((_tip_for(commit, listed), *tags))
            return [each for each in wants if each not in store]

        walker = ObjectStoreGraphWalker(known, lambda _: [], repo.get_shallow())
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
        return versions == [2] or commit in store


def _write(pack: IO[bytes], data: bytes) -> int:
    try:
        return pack.write(data)
    except OSError as error:  # As an OSError, this would be taken for the host's fault.
        raise AgentError(f"cannot store the repository: {error.strerror}") from None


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
