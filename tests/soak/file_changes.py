"""Judges each change to a deployed file: was it approved, only proposed, or a step back?"""

from contextlib import suppress

from tests.soak.approver import APPROVED
from tests.soak.interrupted import was_removed_by_hand
from tests.soak.monorepo import GIT
from tests.soak.previews import PROPOSED


class FileChanges:
    def __init__(self, folder, permissions, tally):
        self._folder = folder
        self._permissions = permissions
        self._tally = tally
        self._contents = {}

    def problems(self):
        """Yield what is wrong with the changes since the last call."""
        before = self._contents
        self._contents = self._read()
        for name in sorted(before.keys() | self._contents.keys()):
            old = before.get(name)
            new = self._contents.get(name)
            if old != new and (problem := self._judge(name, old, new)):
                yield problem

    def _read(self):
        contents = {}
        for file in self._folder.glob("files/*"):
            with suppress(FileNotFoundError):
                # A file is empty for a moment while it is written.
                if text := file.read_text() or self._contents.get(file.name):
                    contents[file.name] = text
        return contents

    def _judge(self, name, old, new):
        if new and new.startswith(PROPOSED):
            return f"{name} got {new}, which only a preview had"
        if new is None and was_removed_by_hand(self._folder, name, old):
            return None
        if name.startswith(GIT) and old and new and not old.startswith(PROPOSED):
            if int(new) < int(old):
                return f"{name} went back from {old} to {new}"
            self._tally["commits seen deployed"] += 1
        if APPROVED in name:
            if (name, new) not in self._permissions:
                return f"{name} changed from {old} to {new}, which no approved plan had"
            if new is None:  # The file may come back, and its next deletion needs a new approval.
                self._permissions.discard((name, None))
            self._tally["approved changes seen deployed"] += 1
        return None
