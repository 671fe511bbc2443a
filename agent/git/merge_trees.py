"""Merges two sets of changes to a tree, if the result is sure to be git's.

It does not follow renames. It gives up wherever one could matter to git.
"""

import stat
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from dulwich.object_store import BaseObjectStore
from dulwich.objects import S_IFGITLINK, Blob, ObjectID, Tree

from agent.fetch.unpack import MAX_NAME_DEPTH
from agent.git.merge_limits import Budget, doubt_about
from agent.git.merge_lines import MAX_BYTES, merge_text

_FILE_MODES = (0o100644, 0o100755)
_USUAL_MODES = (*_FILE_MODES, stat.S_IFDIR, stat.S_IFLNK, S_IFGITLINK)
_EMPTY_TREE = Tree().id
_ATTRIBUTES = b".gitattributes"
_STEPS_PER_ENTRY = 25
_STEPS_PER_OBJECT = 100
_STEPS_PER_ATTRIBUTE_BYTE = 20
_BYTES_PER_STEP = 20


class _Entry(NamedTuple):
    mode: int
    id: ObjectID


def _is_folder(entry: _Entry | None) -> bool:
    return entry is not None and entry.mode == stat.S_IFDIR


class TreeMerge:
    def __init__(self, store: BaseObjectStore, budget: Budget) -> None:
        self._store = store
        self._budget = budget

    def run(self, old: ObjectID, ours: ObjectID, theirs: ObjectID) -> ObjectID:
        """Store the merged tree and return its hash, or raise `Unmergeable`."""
        tops = [_Entry(stat.S_IFDIR, tree) for tree in (old, ours, theirs)]
        merged = self._merge_folder(b"", tops, [])
        self._check_removals(*tops)
        return merged

    def _check_removals(self, old: _Entry, ours: _Entry, theirs: _Entry) -> None:
        """Give up if both sides remove a file, and one of them may have renamed it."""
        our_changes = dict(self._added_and_removed(b"", old, ours))
        their_changes = dict(self._added_and_removed(b"", old, theirs))
        adds_files = any(our_changes.values()) or any(their_changes.values())
        if adds_files and our_changes != their_changes:
            for path in sorted(our_changes.keys() & their_changes.keys()):
                if our_changes[path] is None:
                    raise doubt_about(path)

    def _added_and_removed(
        self, path: bytes, old: _Entry | None, new: _Entry | None
    ) -> Iterator[tuple[bytes, _Entry | None]]:
        """Yield each added file with its entry, and each removed file with None."""
        was_file = old is not None and not _is_folder(old)
        is_file = new is not None and not _is_folder(new)
        if was_file != is_file:
            self._budget.spend(_STEPS_PER_OBJECT + len(path))
            yield path, new if is_file else None
        before = self._entries(path, old)
        after = self._entries(path, new)
        for name in sorted(before.keys() | after.keys()):
            if before.get(name) != after.get(name):
                inner = _joined(path, name)
                yield from self._added_and_removed(inner, before.get(name), after.get(name))

    def _merge_folder(
        self, path: bytes, versions: Sequence[_Entry | None], attributes: Sequence[_Entry]
    ) -> ObjectID:
        """Merge the old, our and their version. `attributes` has the .gitattributes above it."""
        folders = [self._entries(path, version) for version in versions]
        attributes = [*attributes, *{each[_ATTRIBUTES] for each in folders if _ATTRIBUTES in each}]
        tree = Tree()
        for name in sorted({name for folder in folders for name in folder}):
            old, ours, theirs = (folder.get(name) for folder in folders)
            if merged := self._merge_entry(_joined(path, name), old, ours, theirs, attributes):
                tree.add(name, merged.mode, merged.id)
        self._store.add_object(tree)
        return tree.id

    def _merge_entry(
        self,
        path: bytes,
        old: _Entry | None,
        ours: _Entry | None,
        theirs: _Entry | None,
        attributes: Sequence[_Entry],
    ) -> _Entry | None:
        if ours in (old, theirs):
            return theirs
        if theirs == old:
            return ours
        if ours is None or theirs is None:  # The side that lacks it may have renamed it.
            raise doubt_about(path)
        if _is_folder(ours) and _is_folder(theirs) and (old is None or _is_folder(old)):
            tree = self._merge_folder(path, (old, ours, theirs), attributes)
            return None if tree == _EMPTY_TREE else _Entry(stat.S_IFDIR, tree)
        if old is None or any(each.mode not in _FILE_MODES for each in (old, ours, theirs)):
            raise doubt_about(path)
        mode = theirs.mode if ours.mode == old.mode else ours.mode
        if ours.id in (old.id, theirs.id):
            return _Entry(mode, theirs.id)
        if theirs.id == old.id:
            return _Entry(mode, ours.id)
        self._check_attributes(path, attributes)
        old_text, our_text, their_text = (self._content(path, each) for each in (old, ours, theirs))
        blob = Blob.from_string(merge_text(path, old_text, our_text, their_text, self._budget))
        self._store.add_object(blob)
        return _Entry(mode, blob.id)

    def _check_attributes(self, path: bytes, attributes: Sequence[_Entry]) -> None:
        for file in attributes:
            content = self._content(path, file)
            self._budget.spend(_STEPS_PER_ATTRIBUTE_BYTE * len(content))
            if _may_set_driver(content, path):
                raise doubt_about(path)

    def _entries(self, path: bytes, folder: _Entry | None) -> dict[bytes, _Entry]:
        """Return what the folder holds. Anything but a folder holds nothing."""
        if folder is None or not _is_folder(folder):
            return {}
        tree = self._store[folder.id]
        assert isinstance(tree, Tree)
        self._budget.spend(_STEPS_PER_OBJECT + _STEPS_PER_ENTRY * len(tree))
        entries = {name: _Entry(mode, object_id) for name, mode, object_id in tree.iteritems()}
        for name, entry in entries.items():
            # git may rewrite an odd mode or drop an empty folder.
            is_odd = entry.mode not in _USUAL_MODES or entry.id == _EMPTY_TREE
            if is_odd or path.count(b"/") >= MAX_NAME_DEPTH:
                raise doubt_about(_joined(path, name))
        return entries

    def _content(self, path: bytes, file: _Entry) -> bytes:
        """Read a file that the merge of `path` needs."""
        if file.mode not in _FILE_MODES:
            raise doubt_about(path)
        content = self._store.get_raw(file.id)[1]
        if len(content) > MAX_BYTES:
            raise doubt_about(path)
        self._budget.spend(_STEPS_PER_OBJECT + len(content) // _BYTES_PER_STEP)
        return content


def _joined(folder: bytes, name: bytes) -> bytes:
    return folder + b"/" + name if folder else name


def _may_set_driver(attributes: bytes, path: bytes) -> bool:
    """Return whether a .gitattributes may tell git not to merge that file as text."""
    name = path.rpartition(b"/")[2]
    for pattern, *words in filter(None, map(bytes.split, attributes.splitlines())):
        sets_driver = any(word == b"binary" or b"merge" in word for word in words)
        if sets_driver and not pattern.startswith(b"#"):
            # fnmatch cannot read macros, quotes, escapes or all of git's brackets.
            is_unusual = any(character in pattern for character in b'["\\')
            if is_unusual or fnmatchcase(name, pattern.rpartition(b"/")[2]):
                return True
    return False
