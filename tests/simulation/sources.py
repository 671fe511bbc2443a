"""What Stacks deploy: one project, as a Program and in git, and the one Secret that they use."""

from fileserver.programs import PROGRAMS
from kube.objects import SECRETS, ObjectKey
from tests.simulation.api_server import key_of, with_metadata
from tests.simulation.git_host import MAIN_BRANCH
from tests.simulation.programs import artifact_revision_of
from tests.simulation.revisions import as_merged, with_other_files

SECRET = key_of("cloud")
SHARED_PROGRAM = ObjectKey("shared", "app")

_WATCH_LABELS = {"reconcile.fluxcd.io/watch": "Enabled"}


class ProjectSources:
    """All Stacks share the project, so equal stack names conflict."""

    def __init__(self, world):
        self._api = world.api
        self._git_host = world.git_host
        self._clock = world.clock
        self._renders_programs = world.history.has_previews
        self._programs = [key_of("app")]
        if world.history.is_connected:
            self._programs.append(SHARED_PROGRAM)
        self._revision = None
        self._edits = []
        """The time of each change to the Program, with its revision or None."""
        self.earlier = None
        """The revision that was published before the latest one."""

    @property
    def latest(self):
        return self._revision

    def latest_for(self, spec):
        """Return the revision that a Stack with this spec should deploy, or None."""
        if "branch" in spec:
            return self._git_host.heads.get(spec["branch"])
        return self._revision

    def is_first_edit_since(self, revision, time):
        """Tell whether the revision has replaced the Program that was there at that time."""
        later = [each for edited_at, each in self._edits if edited_at > time]
        earlier = [each for edited_at, each in self._edits if edited_at <= time]
        return bool(earlier and earlier[-1]) and later[:1] == [revision]

    def may_publish(self, revision):
        """A rendered Program that comes back is a new revision, but the checks know only names."""
        return not (self._renders_programs and any(each == revision for _, each in self._edits))

    def publish(self, revision):
        self._edits.append((self._clock.now, revision))
        self.earlier = self._revision
        self._revision = revision
        self._git_host.push(MAIN_BRANCH, revision)
        for key in self._programs:
            if program := self._api.objects(PROGRAMS).get(key):
                generation = program["metadata"]["generation"]
                if self._renders_programs:
                    generation += 1
                edited = program | {"status": self._status_for(revision, generation)}
                self._api.update(PROGRAMS, with_metadata(edited, generation=generation))
            else:
                status = self._status_for(revision, generation=1)
                self._api.create(PROGRAMS, {"metadata": key._asdict(), "status": status})

    def with_other_files(self, number):
        """Return a revision that changes only files that no Stack depends on, or None."""
        return self._revision and with_other_files(self._revision, number)

    def as_merged(self, number):
        """Return a new revision with the very same files, or None."""
        return self._revision and as_merged(self._revision, number)

    def delete(self):
        if self._revision:
            self._revision = None
            self._edits.append((self._clock.now, None))
            self._git_host.push(MAIN_BRANCH, None)
            for key in self._programs:
                self._api.delete(PROGRAMS, key)

    def _status_for(self, revision, generation):
        name = artifact_revision_of(revision, generation) if self._renders_programs else revision
        url = f"http://flumi/{revision}"
        return {"artifact": {"url": url, "digest": f"sha256:{revision}", "revision": name}}


class CloudSecret:
    """The Secret's value is only a number, which each rotation raises."""

    def __init__(self, api, is_labelled):
        self._api = api
        self.value = 1
        self.is_labelled = is_labelled
        self.labelled_write = 0
        """The resourceVersion of the last write that a manager can see."""
        api.create(SECRETS, {"metadata": SECRET._asdict()})
        self._write()

    def rotate(self):
        self.value += 1
        self._write()

    def toggle_label(self):
        self.is_labelled = not self.is_labelled
        self._write()

    def _write(self):
        secret = self._api.get(SECRETS, SECRET) | {"data": {"token": str(self.value)}}
        labels = _WATCH_LABELS if self.is_labelled else None
        self._api.update(SECRETS, with_metadata(secret, labels=labels))
        if self.is_labelled:
            self.labelled_write = self._api.version
