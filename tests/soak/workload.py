"""Creates, edits and deletes Programs and Stacks. A request may fail; the audit reads what is."""

import itertools
import random
import time
from contextlib import suppress

import psutil

from benchmarks.programs import program_of
from tests.soak.agenda import API_SERVER_AWAY, Agenda
from tests.soak.deployment import WAYS_IN, Deployment
from tests.soak.interrupted import InterruptedCreates
from tests.soak.reviewed_work import ReviewedWork
from tests.soak.stories import Stories

PLAIN_PROGRAMS = 150
STACKS = 4
STEADY = "steady"  # This Stack's pod is spared, so that a leak in its agent could show.
SECONDS_BETWEEN_STACK_CHANGES = 3


class Workload:
    def __init__(self, stacks, cleanup, seed, tally):
        self.stacks = stacks
        self.files = stacks.folder / "files"
        self.tally = tally
        self._random = random.Random(f"stacks {seed}")
        self._program_random = random.Random(f"programs {seed}")
        self._numbers = itertools.count()
        self._live = [None] * STACKS
        self._next_stack_change = 0
        self.problems = []
        self._stories = Stories(stacks, self._numbers, tally, self.problems)
        self.agenda = Agenda(tally)
        self.reviewed = ReviewedWork(
            stacks,
            cleanup,
            seed,
            numbers=self._numbers,
            stories=self._stories,
            agenda=self.agenda,
            tally=tally,
            problems=self.problems,
        )
        self._interrupted = InterruptedCreates(stacks, tally)
        self._agent = None
        self._steady = Deployment(
            stacks, STEADY, self._numbers, with_secrets=False, workspaceReclaimPolicy="Retain"
        )
        self._steady.create()

    def step(self):
        with suppress(*API_SERVER_AWAY):
            self.tally[self._change_a_program()] += 1
        if time.monotonic() > self._next_stack_change:
            with suppress(*API_SERVER_AWAY):
                self._change_a_stack()
                self.reviewed.step()
                self.attend()
                self._keep_the_steady_stack_busy()
            # The pause starts now, so that the Programs get their turn on a slow machine too.
            self._next_stack_change = time.monotonic() + SECONDS_BETWEEN_STACK_CHANGES

    def attend(self):
        """Do what the Stacks need from a person, and start nothing new."""
        self.agenda.advance()
        for chore in (self.reviewed.review, self._interrupted.remove_files):
            with suppress(*API_SERVER_AWAY):
                chore()

    def _change_a_program(self):
        namespace, rng = self.stacks.namespace, self._program_random
        name = f"plain-{rng.randrange(PLAIN_PROGRAMS)}"
        if namespace.cluster.send("GET", f"{namespace.programs}/{name}")[0] == 404:
            size = rng.choice([300, 2000, 2000, 40_000])
            namespace.create(name, program=program_of(size, next(self._numbers)))
            return "Programs created"
        if rng.random() < 0.2:
            namespace.delete(name)
            return "Programs deleted"
        slip = {} if rng.random() < 0.1 else None
        namespace.patch(name, program={"description": str(next(self._numbers)), "resuorces": slip})
        return "Programs edited"

    def _change_a_stack(self):
        place, roll = self._random.randrange(STACKS), self._random.random()
        if (deployment := self._live[place]) is None:
            name = f"stack-{next(self._numbers)}"
            deployment = self._live[place] = Deployment(self.stacks, name, self._numbers)
            self.agenda.add(deployment, self._stories.create(deployment), "Stacks created")
        elif deployment in self.agenda:
            pass
        elif roll < 0.1:
            self._live[place] = None
            self.agenda.add(deployment, self._stories.delete(deployment), "Stacks deleted")
        elif roll < 0.25:
            story = self._random.choice(self._stories.renames)(deployment)
            self.agenda.add(deployment, story, "Stacks renamed or created again")
        else:
            self._edit(deployment)

    def _edit(self, deployment):
        roll = self._random.random()
        if roll < 0.1:
            self.stacks.request(deployment.holder)
        elif roll < 0.25:
            self.stacks.edit(deployment.holder, config={"number": next(self._numbers)})
        else:
            if roll < 0.6:
                deployment.rotate(self._random.choice(WAYS_IN))
                self.tally["Secrets rotated"] += 1
            deployment.edit("".join(self._random.sample("bcd", self._random.randint(0, 3))))
        self.tally["Stacks or their Programs edited"] += 1

    def _keep_the_steady_stack_busy(self):
        """Its Program changes only between runs, since a failed run would replace its pod."""
        if self._steady.is_ready():
            self._steady.edit()
            self.tally["runs of the steady Stack"] += 1

    def rename_without_faults(self):
        """Go through each kind of rename once more. Now no Event may be lost."""
        self._stories.events_may_be_lost = False
        for rename in self._stories.renames:
            name = f"stack-{next(self._numbers)}"
            deployment = Deployment(self.stacks, name, self._numbers)
            steps = itertools.chain(self._stories.create(deployment), rename(deployment))
            self.agenda.add(deployment, steps, "renames after the faults")

    def steady_agent(self):
        """Return the process id of the steady Stack's agent, or None if it has none."""
        if not (self._agent and self._agent.is_running()):
            with suppress(StopIteration, TypeError, psutil.Error, *API_SERVER_AWAY):
                self._agent = None
                self._agent = self.stacks.agent_process(STEADY)
        return self._agent and self._agent.pid
