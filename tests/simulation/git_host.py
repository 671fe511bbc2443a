"""A model of a git host with one repository. It lists its branches, and compares commits."""

from agent.errors import CANNOT_READ_REPOSITORY, GitRefused, GitUnreachable
from agent.git.refs import full_names
from tests.simulation.revisions import commit_of, files_of, revision_of, tree_of

REPOSITORY = "https://git.invalid/app.git"
MAIN_BRANCH = "main"
"""Every revision that is published goes to this branch."""
STABLE_BRANCH = "stable"
"""This branch has the first revision, until someone promotes another."""

_LONGEST_POLL_GAP_SECONDS = 302


class ModelGitHost:
    def __init__(self, world):
        self._world = world
        self._clock = world.clock
        self.heads = {}
        """The revision of each branch."""
        self.past_heads = [self.heads]
        """Every value that `heads` has had."""
        self._proposed = {}
        """The revision of each branch that only a preview names."""
        self.down_until = 0
        self.polled_by = 0
        """By this time, a poll has seen the last push and the end of the last outage."""

    @property
    def is_down(self):
        return self._clock.now < self.down_until

    def push(self, branch, revision):
        """Move the branch to the revision, or delete it if that is None."""
        heads = {STABLE_BRANCH: revision} | self.heads | {branch: revision}
        self.heads = {name: head for name, head in heads.items() if head}
        self.past_heads.append(self.heads)
        self._expect_poll()

    def propose(self, revision):
        """Put the revision on a new branch, and return its name."""
        branch = f"change-{len(self._proposed) + 1}"
        self._proposed[branch] = revision
        return branch

    def note_poll(self):
        """Note that a poll for the Stacks asks now. A preview asks only for itself."""
        if not self.is_down:
            self.polled_by = 0

    def promote(self):
        if revision := self.heads.get(MAIN_BRANCH):
            self.push(STABLE_BRANCH, revision)

    def go_down(self, seconds):
        self.down_until = self._clock.now + seconds
        self._expect_poll()

    def resolve(self, refs):
        """Answer as `agent.git.remote.Remote.resolve` does."""
        if self.is_down:
            self._clock.say("a poll fails")
            raise GitUnreachable(f"{CANNOT_READ_REPOSITORY} {REPOSITORY}: the host is down")
        self._clock.say("a poll finds %s", self.heads)
        wanted = {name for ref in refs for name in full_names(ref)}
        heads = self.heads | self._proposed
        listed = {f"refs/heads/{name}": commit_of(head) for name, head in heads.items()}
        return {name: commit for name, commit in listed.items() if name in wanted}

    def changed_files(self, commits, seconds):
        """Answer as `Remote.changed_files` does. In some histories, the host refuses to."""
        if self._world.history.seed % 4 == 0:
            raise GitRefused("the host cannot leave out the files' contents")
        old, new = map(revision_of, commits)
        self._clock.say("a poll compares %s with %s", old, new)
        if files_of(old) != files_of(new):
            return {"main.py"}
        return set() if tree_of(old) == tree_of(new) else {"docs/other.md"}

    def _expect_poll(self):
        if self._world.history.uses_git:
            self.polled_by = max(self._clock.now, self.down_until) + _LONGEST_POLL_GAP_SECONDS
