"""The work of a team that reviews its changes: commits, plans that wait, and previews."""

import random

from tests.soak.approver import APPROVED, Approver
from tests.soak.deployment import PREVIEWABLE, Deployment
from tests.soak.monorepo import Monorepo
from tests.soak.pace import Pace
from tests.soak.previews import Previews


class ReviewedWork:
    """A plan waits until the edits pause, so these Stacks change less often than the others."""

    def __init__(self, stacks, cleanup, seed, *, numbers, stories, agenda, tally, problems):
        self._stacks = stacks
        self._numbers = numbers
        self._stories = stories
        self._agenda = agenda
        self._tally = tally
        self._random = random.Random(f"reviews {seed}")
        self.approver = Approver(stacks, random.Random(f"approvals {seed}"), tally)
        self.monorepo = Monorepo(stacks, cleanup, numbers, random.Random(f"commits {seed}"), tally)
        self._previews = Previews(stacks, numbers, tally, problems)
        self._program = None
        self._paces = {
            self.monorepo.change: Pace(self._random, 2, 50),
            self._change_the_program: Pace(self._random, 2, 50),
            self._start_a_preview: Pace(self._random, 5, 30),
        }

    def step(self):
        for work, pace in self._paces.items():
            if pace.is_due():
                work()

    def review(self):
        self.approver.review({each.holder: each for each in self._deployments()})

    def end(self):
        """From now on every plan is approved, and no commit waits for the next poll."""
        self.approver.approves_all = True
        self.monorepo.send_webhook()

    def preview_without_faults(self):
        self._previews.may_fail = False
        for deployment in self._deployments():
            story = self._previews.await_and_delete(deployment)
            self._agenda.add(deployment, story, "previews after the faults")

    def _deployments(self):
        return [*self.monorepo.folders, *filter(None, [self._program])]

    def _change_the_program(self):
        deployment = self._program
        if deployment is None:
            name = f"{APPROVED}-{next(self._numbers)}"
            spec = PREVIEWABLE | {"approval": "Always"}
            deployment = self._program = Deployment(
                self._stacks, name, self._numbers, with_secrets=False, **spec
            )
            story = self._stories.create(deployment)
            self._agenda.add(deployment, story, "Stacks under approval created")
        elif deployment not in self._agenda and self._random.random() < 0.2:
            self._program = None
            story = self._stories.delete(deployment)
            self._agenda.add(deployment, story, "Stacks under approval deleted")
        else:
            deployment.edit("".join(self._random.sample("bc", self._random.randint(0, 2))))
            self._tally["Programs under approval edited"] += 1

    def _start_a_preview(self):
        deployment = self._random.choice(self._deployments())
        if deployment in self._agenda:
            return
        if self._random.random() < 0.25:
            story = self._previews.delete_early(deployment)
            self._agenda.add(deployment, story, "previews deleted early")
        else:
            story = self._previews.await_and_delete(deployment)
            self._agenda.add(deployment, story, "previews awaited and deleted")
