"""A create that is killed may have made its file. Users are told to check those by hand."""

import json
import re

from tests.support.projects import locks

_NAMED = re.compile(r"urn:pulumi:([\w-]+)::\S+::(\w), interrupted while creating")


class InterruptedCreates:
    def __init__(self, stacks, tally):
        self._stacks = stacks
        self._tally = tally
        self._named = set()

    def remove_files(self):
        """Remove each file that flumi has named, and that its stack's state lacks."""
        self._note_names()
        folder = self._stacks.folder
        for stack, key in self._named:
            file = folder / "files" / f"{stack}-{key}"
            # In this order, a run that makes the file meanwhile shows in the lock or in the state.
            if file.exists() and not self._is_locked(stack) and str(file) not in self._ids(stack):
                (folder / "removed").mkdir(exist_ok=True)
                file.replace(folder / "removed" / file.name)
                self._tally["files of interrupted creates removed, as flumi asked"] += 1

    def _note_names(self):
        """Remember them. An Event expires or dies with its manager, and a status with its Stack."""
        call = self._stacks.cluster.call
        events = f"{self._stacks.namespace.core}/events?fieldSelector=reason=PendingOperations"
        texts = [event["message"] for event in call("GET", events)["items"]]
        for stack in call("GET", self._stacks.path)["items"]:
            texts += stack["status"].get("pendingOperations", ())
        self._named.update(_NAMED.findall(" ".join(texts)))

    def _is_locked(self, stack):
        return any(stack in lock.parts for lock in locks(self._stacks.env))

    def _ids(self, stack):
        for state in self._stacks.folder.glob(f"state/.pulumi/stacks/*/{stack}.json"):
            latest = json.loads(state.read_text())["checkpoint"].get("latest", {})
            yield from (resource.get("id") for resource in latest.get("resources", ()))


def was_removed_by_hand(folder, name, content):
    file = folder / "removed" / name
    return file.exists() and file.read_text() == content
