"""Stores a pack and reads a commit, without parsing more of them than a checkout needs.

dulwich's own ways refuse a commit or a tag whose date is malformed. git accepts those, and nobody
can repair them without rewriting the history.
"""

import os
import shutil
from itertools import takewhile
from pathlib import Path
from typing import IO

from dulwich.object_store import DiskObjectStore
from dulwich.objects import Commit, ObjectID, Tag
from dulwich.pack import PackData, PackIndexer, extend_pack, write_pack_index

from agent.errors import GitRefused


def add_pack(store: DiskObjectStore, pack: IO[bytes]) -> None:
    """Add a downloaded pack and its index to the store.

    The pack may hold changes to objects that only the store has. Those objects are copied into it.
    """
    draft = Path(store.pack_dir, "draft")
    with draft.open("w+b") as file:
        shutil.copyfileobj(pack, file)
        file.flush()
        with PackData(draft, object_format=store.object_format) as data:
            data.check()
            indexer = PackIndexer.for_pack_data(data, resolve_ext_ref=store.get_raw)
            entries = list(indexer)
        checksum, added = extend_pack(
            file, set(indexer.ext_refs()), store.get_raw, store.object_format
        )
    name = draft.with_name(f"pack-{checksum.hex()}")
    with draft.with_suffix(".idx").open("wb") as file:
        write_pack_index(file, sorted([*entries, *added]), checksum)
    # A pack of that name may be a hard link to the earlier checkout's, so it is never written to.
    os.replace(draft.with_suffix(".idx"), name.with_suffix(".idx"))
    os.replace(draft, name.with_suffix(".pack"))


def commit_and_tree(store: DiskObjectStore, start: ObjectID) -> tuple[ObjectID, ObjectID]:
    """Return the commit that `start` is or tags, and its tree."""
    kind, content = store.get_raw(start)
    # A tag's first line is "object HASH", and a commit's is "tree HASH".
    named = ObjectID(content.partition(b"\n")[0].partition(b" ")[2])
    if kind == Tag.type_num:
        return commit_and_tree(store, named)
    if kind != Commit.type_num:
        raise GitRefused(f"{start.decode()} is a file or a folder, not a commit")
    return start, named


def parents_of(store: DiskObjectStore, commit: ObjectID) -> list[ObjectID]:
    header = store.get_raw(commit)[1].partition(b"\n\n")[0]
    # As in git, only the lines right after the tree's count.
    lines = takewhile(lambda line: line.startswith(b"parent "), header.split(b"\n")[1:])
    return [ObjectID(line.removeprefix(b"parent ")) for line in lines]
