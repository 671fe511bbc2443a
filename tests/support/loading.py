"""Runs an agent's Loader in the test's process, on a workspace that is deleted with its pod."""

import json
import threading

from agent.engine.loading import Loader, SourceFiles
from agent.engine.session import Session
from agent.engine.workspace import Workspace
from agent.fetch.target import replacing
from tests.support.agent import write_files


def identity_of(files):
    return json.dumps(files, sort_keys=True)


class LoadingAgent:
    def __init__(self, root, files, *, edits=None, env=None, transient=True):
        """`edits` are the files that an init container writes after the fetch."""
        with replacing(root, source=identity_of(files)) as staged:
            write_files(staged, files)
        write_files(root, edits or {})
        self.root, self.downloads = root, 0
        self.session = Session(Workspace(root, env=env or {}), threading.Event())
        self._loader = Loader([root.parent] if transient else [])

    def load(self, files, subfolder="", choice=None, config=()):
        """Return whether dependencies were installed."""

        def stage(folder, _):
            self.downloads += 1
            write_files(folder, files)

        source = SourceFiles(identity_of(files), subfolder, stage)
        return self._loader.load(self.session, source, choice, config, ())
