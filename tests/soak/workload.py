"""Creates, edits and deletes Programs and Stacks. A request may fail; the audit reads what is."""

import http.client
import itertools
import json
import random
import time
from contextlib import suppress

from benchmarks.programs import program_of
from tests.support.projects import file_resource

PLAIN_PROGRAMS = 150
STACKS = 4
SECONDS_BETWEEN_STACK_CHANGES = 3

API_SERVER_AWAY = (OSError, http.client.HTTPException, AssertionError, json.JSONDecodeError)


class Workload:
    def __init__(self, stacks, seed, tally):
        self.stacks = stacks
        self.files = stacks.folder / "files"
        self.tally = tally
        self._chance = random.Random(f"stacks {seed}")
        self._program_chance = random.Random(f"programs {seed}")
        self._numbers = itertools.count()
        self._live = [None] * STACKS
        self._next_stack_change = 0

    def step(self):
        with suppress(*API_SERVER_AWAY):
            self.tally[self._change_a_program()] += 1
            if time.monotonic() > self._next_stack_change:
                self._next_stack_change = time.monotonic() + SECONDS_BETWEEN_STACK_CHANGES
                self.tally[self._change_a_stack()] += 1

    def _change_a_program(self):
        namespace, chance = self.stacks.namespace, self._program_chance
        name = f"plain-{chance.randrange(PLAIN_PROGRAMS)}"
        if namespace.cluster.send("GET", f"{namespace.programs}/{name}")[0] == 404:
            size = chance.choice([300, 2000, 2000, 40_000])
            namespace.create(name, program=program_of(size, next(self._numbers)))
            return "Programs created"
        if chance.random() < 0.2:
            namespace.delete(name)
            return "Programs deleted"
        slip = {} if chance.random() < 0.1 else None
        namespace.patch(name, program={"description": str(next(self._numbers)), "resuorces": slip})
        return "Programs edited"

    def _change_a_stack(self):
        stacks, place, roll = self.stacks, self._chance.randrange(STACKS), self._chance.random()
        if (name := self._live[place]) is None:
            name = f"stack-{next(self._numbers)}"
            stacks.namespace.create(name, program=self._files_for(name))
            self._live[place] = stacks.create(
                name,
                name,
                stack=name,
                retryMaxBackoffDurationSeconds=5,
                updateTemplate={"spec": {"remove": True}},
            )
            return "Stacks created"
        if roll < 0.15:
            self._live[place] = None
            stacks.delete(name)
            stacks.namespace.delete(name)
            return "Stacks deleted"
        if roll < 0.25:
            stacks.request(name)
        elif roll < 0.4:
            stacks.edit(name, config={"number": next(self._numbers)})
        else:
            stacks.namespace.patch(name, program=self._files_for(name))
        return "Stacks or their Programs edited"

    def _files_for(self, name):
        """One file that stays, and three that come and go."""
        text = str(next(self._numbers))
        kept = {"a", *self._chance.sample("bcd", self._chance.randint(0, 3))}
        resources = {
            k: file_resource(self.files / f"{name}-{k}", text) if k in kept else None
            for k in "abcd"
        }
        known = (
            self.stacks.cluster.send("GET", f"{self.stacks.namespace.programs}/{name}")[0] == 200
        )
        return {"resources": {key: value for key, value in resources.items() if value or known}}
