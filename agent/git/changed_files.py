"""Finds the files in which two commits differ, from their folders' listings alone.

No file's content is downloaded, and nothing is written to disk.
"""

import io
import os
import stat
import threading
from collections.abc import Iterator, Mapping
from typing import NoReturn

from dulwich.client import GitClient
from dulwich.object_format import SHA1
from dulwich.object_store import ObjectStoreGraphWalker
from dulwich.objects import ObjectID, parse_tree, sha_to_hex
from dulwich.pack import PackData, UnpackedObjectIterator

from agent.errors import GitRefused
from agent.fetch.limits import Limit
from agent.git.packs import object_sizes
from agent.git.transfer import Transfer

DOWNLOAD_LIMIT = Limit(8 * 2**20, "downloaded bytes", "", "the list of files")
_UNPACKED_LIMIT = Limit(32 * 2**20, "unpacked bytes", "", "the list of files")
_OBJECT_LIMIT = Limit(100_000, "objects", "", "the list of files")
_FOLDER_LIMIT = Limit(2 * 2**20, "bytes for one folder", "", "the list of files")
_NAMES_LIMIT = Limit(2**20, "bytes of names", "", "the change")
_ABSENT = (0, ObjectID(b""))

# Only one comparison at a time holds unpacked listings in memory.
_unpacking = threading.Lock()


def between(
    client: GitClient, path: str, commits: tuple[str, str], transfer: Transfer
) -> frozenset[str] | None:
    """Return the path of each file that is new, gone, changed or has another mode.

    Return None if a link or a submodule differs, since a name does not tell where that leads.
    """
    old, new = (ObjectID(commit.encode()) for commit in commits)
    pack = _download_listings(client, path, [old, new])
    with _unpacking:
        objects = _unpack(pack, transfer)
        # A commit's first line is "tree HASH".
        tops = [ObjectID(objects[commit].split(maxsplit=2)[1]) for commit in (old, new)]
        changes = list(_differences(objects, tops, transfer))
    if not all(stat.S_ISREG(mode) for _, mode in changes):
        return None
    return frozenset(os.fsdecode(name) for name, _ in changes)


def _download_listings(client: GitClient, path: str, commits: list[ObjectID]) -> io.BytesIO:
    def refuse() -> NoReturn:
        raise GitRefused("the host cannot leave out the files' contents (uploadpack.allowFilter)")

    # dulwich calls this before it asks for the pack. By itself it would go on without the filter.
    client._warn_filter_objects = refuse  # type: ignore[method-assign]
    pack = io.BytesIO()
    client.fetch_pack(
        path.encode(),
        lambda refs, depth=None: commits,
        ObjectStoreGraphWalker([], lambda _: [], set()),
        pack.write,
        depth=1,
        ref_prefix=[b"HEAD"],
        filter_spec=b"blob:none",
    )
    return pack


def _unpack(pack: io.BytesIO, transfer: Transfer) -> dict[ObjectID, bytes]:
    """Return each object by its hash. The hashes are computed here, so no host can forge one."""
    total = 0
    for count, size in enumerate(object_sizes(pack), 1):
        total += size
        _UNPACKED_LIMIT.check(total)
        _OBJECT_LIMIT.check(count)
        transfer.check()
    with PackData.from_file(pack, SHA1, len(pack.getvalue())) as data:
        unpacked = UnpackedObjectIterator.for_pack_data(data)
        return {sha_to_hex(each.sha()): b"".join(each.obj_chunks or ()) for each in unpacked}


def _differences(
    objects: Mapping[ObjectID, bytes], tops: list[ObjectID], transfer: Transfer
) -> Iterator[tuple[bytes, int]]:
    """Yield the path and the mode of each entry that only one side has, other than a folder."""
    name_bytes = 0
    folders = [(b"", tops)]
    while folders:
        transfer.check()
        prefix, trees = folders.pop()
        old, new = (_entries_of(objects[tree]) if tree else {} for tree in trees)
        for name in old.keys() | new.keys():
            sides = (old.get(name, _ABSENT), new.get(name, _ABSENT))
            if sides[0] == sides[1]:
                continue
            name_bytes += len(prefix + name)
            _NAMES_LIMIT.check(name_bytes)
            inner = [tree if stat.S_ISDIR(mode) else _ABSENT[1] for mode, tree in sides]
            if any(inner):
                folders.append((prefix + name + b"/", inner))
            yield from (
                (prefix + name, mode) for mode, _ in sides if mode and not stat.S_ISDIR(mode)
            )


def _entries_of(tree: bytes) -> dict[bytes, tuple[int, ObjectID]]:
    _FOLDER_LIMIT.check(len(tree))  # Its entries take twenty times as much memory.
    entries = parse_tree(tree, SHA1.oid_length)
    return {name: (mode, ObjectID(content)) for name, mode, content in entries}
