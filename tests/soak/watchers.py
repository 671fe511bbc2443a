"""What is checked all the time, each in a thread."""

import http.client
import random
import threading
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import psutil

from tests.soak.agenda import API_SERVER_AWAY
from tests.soak.deployment import POD_NAME, rotations_in
from tests.soak.file_changes import FileChanges
from tests.support.manager import request


class Watchers(ExitStack):
    def __init__(self, stacks, replicas, permissions, seed, tally):
        super().__init__()
        self.problems = []
        self._stacks, self._replicas, self._tally = stacks, replicas, tally
        self._random = random.Random(f"downloads {seed}")
        self._changes = FileChanges(stacks.folder, permissions, tally)
        self._advertised = deque(maxlen=300)
        self._done = threading.Event()

    def __enter__(self):
        jobs = (
            self._collect_urls,
            self._download,
            self._count_runs,
            self._check_values,
            self._check_changes,
        )
        threads = self.enter_context(ThreadPoolExecutor(len(jobs)))
        for work in jobs:
            self.callback(threads.submit(work).result)
        self.callback(self._done.set)
        return self

    def _collect_urls(self):
        namespace = self._stacks.namespace
        while not self._done.wait(0.2):
            with (
                suppress(*API_SERVER_AWAY),
                namespace.cluster.watch(namespace.programs, 15) as events,
            ):
                for program in events:
                    if artifact := program.get("status", {}).get("artifact"):
                        self._advertised.append(artifact)

    def _download(self):
        """Of current and of former artifacts, which may be refused but never replaced."""
        while not self._done.wait(0.02):
            if not self._advertised:
                continue
            artifact, replica = (
                self._random.choice(self._advertised),
                self._random.choice(self._replicas.all),
            )
            try:
                answer = request(replica.url + urlsplit(artifact["url"]).path)
            except (OSError, http.client.HTTPException):
                self._tally["downloads from a replica that was down"] += 1
                continue
            self._tally[f"downloads answered {answer.status}"] += 1
            if answer.status not in (404, 503) and answer.digest != artifact["digest"]:
                self.problems.append(f"{artifact['url']} gave {answer.status} and other bytes")

    def _check_values(self):
        """A Program that was edited after a rotation is never deployed with an older value."""
        seen, rotations_seen = set(), {}
        while not self._done.wait(0.1):
            for file in self._stacks.folder.glob("files/*-a"):
                with suppress(FileNotFoundError):
                    if (text := file.read_text()) in seen:
                        continue
                    seen.add(text)
                    for way, rotated, deployed in rotations_in(text):
                        if deployed < rotated:
                            self.problems.append(f"{file.name} got a stale {way} value: {text}")
                        elif rotations_seen.get((file, way), rotated) < rotated:
                            self._tally["rotated values seen deployed"] += 1
                        rotations_seen[file, way] = rotated

    def _check_changes(self):
        while not self._done.wait(0.1):
            self.problems.extend(self._changes.problems())

    def _count_runs(self):
        """A stack has one run at a time. Its previews are counted apart, and may only preview."""
        seen = set()
        while not self._done.wait(0.2):
            runs = {}
            for process in self._stacks.pod_processes():
                with suppress(psutil.Error):
                    words = process.cmdline()
                    parent = "--event-log" in words and process.parent()  # A kill may leave none.
                    # A fork that has not yet become a plugin looks like its parent.
                    if parent and "--event-log" not in parent.cmdline():
                        runs[process] = self._subject_of(process, words)
            self._tally["runs of Pulumi seen"] += len(runs.keys() - seen)
            seen = set(runs)
            for stack, count in Counter(s for p, s in runs.items() if p.is_running()).items():
                if count > 1:
                    self.problems.append(f"{count} runs of {stack} at once")

    def _subject_of(self, process, words):
        stack = words[words.index("--stack") + 1]
        if not (variables := process.environ()):  # It is exiting.
            raise psutil.NoSuchProcess(process.pid)
        pod = variables.get(POD_NAME, "")
        if "-preview-" not in pod:
            return stack
        if "preview" not in words:
            self.problems.append(f"the pod {pod} ran {' '.join(words)}")
        return pod
