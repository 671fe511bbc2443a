"""One git repository on loopback, with a Stack for each of several folders."""

import yaml

from tests.soak.approver import APPROVED
from tests.soak.deployment import PREVIEWABLE, common_spec
from tests.support.cluster import condition
from tests.support.git import GitHost
from tests.support.previews import poll_now
from tests.support.projects import file_resource

GIT = "git-"
"""The name of each Stack that follows the branch starts with this, and so do its files' names."""

_SHARED = "shared/text"


class Monorepo:
    def __init__(self, stacks, cleanup, numbers, rng, tally):
        self._stacks = stacks
        self._numbers = numbers
        self._random = rng
        self._tally = tally
        self._host = GitHost(stacks.folder / "git", cleanup)
        self.repository = self._host.repository()
        self.folders = [
            Folder(stacks, self, f"{GIT}alone", paths=[]),
            Folder(stacks, self, f"{GIT}sharing", paths=["/shared"]),
            Folder(stacks, self, f"{GIT}{APPROVED}", paths=["/shared"], approval="Always"),
        ]
        self.commit(self.folders, _SHARED)
        for folder in self.folders:
            folder.create_stack()

    def change(self):
        roll = self._random.random()
        if roll < 0.4:
            self.commit([self._random.choice(self.folders)])
            self._tally["commits to one folder"] += 1
        elif roll < 0.55:
            self.commit(self._random.sample(self.folders, 2))
            self._tally["commits for several Stacks"] += 1
        elif roll < 0.7:
            self.commit([], _SHARED)
            self._tally["commits for several Stacks"] += 1
        else:
            self.commit([], "README.md")
            self._tally["commits for no Stack"] += 1
        if self._random.random() < 0.7:  # Otherwise the webhook is lost, and a poll finds it.
            self.send_webhook()

    def commit(self, folders, *other_files):
        """Write a new number into the projects in those folders, and into the other files."""
        text = str(next(self._numbers))
        files = dict.fromkeys(other_files, text)
        for folder in folders:
            files |= folder.project(a=text)
        self.head = self.repository.commit(files)
        self._host.requests.clear()  # Nothing reads them, and they would pile up.

    def send_webhook(self):
        poll_now(self._stacks, *(folder.name for folder in self.folders))

    def read(self, path):
        return self.repository.git("show", f"main:{path}")


class Folder:
    """A project and its Stack. It writes the file "a", and copies the shared text to "s"."""

    def __init__(self, stacks, monorepo, name, **spec):
        self.name = self.holder = name
        self._stacks = stacks
        self._monorepo = monorepo
        self._spec = spec
        self._manifest = f"{name}/Pulumi.yaml"

    def create_stack(self):
        source = {"projectRepo": self._monorepo.repository.url, "branch": "main"}
        spec = common_spec(self._stacks, self.name) | PREVIEWABLE | source | self._spec
        self._stacks.create(name=self.name, repoDir=self.name, **spec)

    def project(self, **contents):
        if self._spec["paths"]:
            contents["s"] = {"fn::readFile": f"../{_SHARED}"}
        resources = {key: file_resource(self._path(key), text) for key, text in contents.items()}
        project = {"name": self.name, "runtime": "yaml", "resources": resources}
        return {self._manifest: yaml.safe_dump(project)}

    def edit(self):
        self._monorepo.commit([self])
        self._monorepo.send_webhook()

    def propose(self, text):
        """Make a branch that is never merged, and return the spec of its preview."""
        repository = self._monorepo.repository
        repository.git("checkout", "-b", text)
        repository.commit(self.project(a=text, p=text))
        repository.git("checkout", "main")
        return {"revision": text}

    def is_at_head(self, stack):
        last = stack["status"].get("lastUpdate", {})
        commits = (last.get("lastSuccessfulCommit"), last.get("seenCommit"))
        return self._monorepo.head in commits and condition(stack, "Ready")["status"] == "True"

    def wanted_files(self):
        """Return each file's path and content, as the branch's newest commit has them."""
        resources = yaml.safe_load(self._monorepo.read(self._manifest))["resources"]
        wanted = {self._path("a"): resources["a"]["properties"]["content"]}
        if "s" in resources:
            wanted[self._path("s")] = self._monorepo.read(_SHARED)
        return wanted

    def _path(self, key):
        return str(self._stacks.folder / "files" / f"{self.name}-{key}")
