"""A history is what users and faults do. It is made from a seed."""

from itertools import count
from random import Random
from typing import NamedTuple

from tests.simulation import faults
from tests.simulation.git_host import MAIN_BRANCH, REPOSITORY, STABLE_BRANCH
from tests.simulation.moments import (
    PLAN_WAITS,
    PREVIEW_RUNS,
    READY,
    ROUND,
    RUN_END,
    RUN_START,
    STALL,
)
from tests.simulation.preview_stories import (
    PREVIEW_STORIES,
    VERBS_AGAINST_A_PREVIEW,
    WEIGHTS_OF_PREVIEWS,
)
from tests.simulation.previews import CREDENTIALS, Proposal
from tests.simulation.sources import SECRET, SHARED_PROGRAM
from tests.simulation.stories import (
    DECISIONS,
    PREVIEWS,
    ROLLBACKS,
    STORIES,
    WEIGHTS_OF_A_TEAM,
    WINDOWS,
)
from tests.simulation.timetable import EVERY_SECOND_MINUTE, FOR_EVER, OBSTACLES, SCOPES, Span

_NAMES = ("a", "b", "c")
_LONGEST_PAUSE_STEPS = 90
"""The most steps between two moves, for each Stack. A first deployment takes about as many."""
_STEPS_AROUND_A_RUN = 20
_NUMBER_OF_A_FIRST_PREVIEW = 98
"""No move has this number, so no other revision does."""

_WEIGHTS = {
    "edit": 8,
    "suspend": 2,
    "suspend and resume": 1,
    "request a run of": 2,
    "delete": 8,
    "create": 2,
    "publish": 6,
    "rotate the Secret and publish": 4,
    "rename": 4,
    "hand over to": 2,
    "destroy anyway": 1,
    "restore": 3,
    "deploy from another cluster over": 2,
    "orphan": 1,
    "kill the manager and orphan": 2,
    "delete the source": 1,
    "delete the CRD": 0.5,
    "fail the next run": 3,
    "fail the next pod": 1,
    "fail the next load": 3,
    "fail the next load and lose its report": 1,
    "lag": 5,
    "time out every": 3,
    "forbid every": 2,
    "lose the reply to": 6,
    "kill the manager": 6,
    "kill the pod of": 3,
    "kill Pulumi in": 2,
    "evict the pod of": 2,
    "force-delete the pod of": 2,
    "force-delete the pod and request a run of": 1,
}
_WEIGHTS_OF_OVERSIGHT = {
    "approve the next plan of": 2,
    "tamper with and check": 2,
    "cancel the run of": 1,
    "hold the workspace of": 1,
    "delete the source and hold the workspace of": 2,
}
_WEIGHTS_OF_CONNECTION = {
    "rotate the Secret": 3,
    "publish a change to other files": 3,
    "request a run of": 1,
    "label or unlabel the Secret": 1,
    "restart with or without shared sources": 1,
}
_WEIGHTS_OF_GIT = {
    "take the git host down": 2,
    "publish while the git host is down, and request a run of": 2,
    "promote main to stable": 1,
    "request a poll of": 1,
    "request a run of": 1,
}
_WEIGHTS_OF_PLANS = {
    "change the outside value": 4,
    "publish a change to other files": 2,
    "revert": 2,
    "approve the next plan of": 2,
    "deploy with the CLI to": 1,
    "adopt anyway": 1,
    "change the approval of": 2,
}
_MOMENTS_OF_PLANS = {
    "change the outside value": (PLAN_WAITS, RUN_END, ROUND),
    "publish a change to other files": (PLAN_WAITS, PLAN_WAITS, RUN_END),
    "merge and request a run of": (PLAN_WAITS,),
    "revert": (ROUND,),
    "adopt anyway": (PLAN_WAITS, RUN_START),
    "change the approval of": (PLAN_WAITS, ROUND, STALL),
}
_VERBS_AGAINST_A_RUN = (
    "kill the pod of",
    "kill Pulumi in",
    "evict the pod of",
    "force-delete the pod of",
    "force-delete the pod and request a run of",
    "cancel the run of",
    "kill the manager",
    "lose the reply to",
    "time out every",
)
_VERBS_ABOUT_A_STACK = ("suspend", "suspend and resume", "delete", "orphan", "label or unlabel")
_ENDINGS_ABOUT_A_STACK = (" of", " in", " to", " over", " check", " orphan", " anyway")

_BEHAVIOURS = {"works": 8, "fails": 1, "hangs": 2, "empty": 3, "incomplete": 1}
_BEHAVIOURS_UNDER_PLANS = {
    "works": 4,
    "volatile": 5,
    "nested": 3,
    "risky": 4,
    "deep": 1,
    "unseen": 1,
    "random": 2,
    "violates": 2,
}
_APPROVALS = {"Never": 1, "Destructive": 2, "Always": 1}
_USES_OF_THE_SECRET = (
    {"envSecrets": [SECRET.name]},
    {"secretsRef": {"token": {"type": "Secret", "secret": {"name": SECRET.name, "key": "token"}}}},
)
_THEMES = {3: DECISIONS, 6: ROLLBACKS, 9: WINDOWS, 10: PREVIEWS}
_STORIES = STORIES | {PREVIEWS: PREVIEW_STORIES}
_CREDENTIALS = dict(zip(CREDENTIALS, (6, 1, 3), strict=True))
_TIMES_OF_A_DENIAL = {
    Span(0, 20): 4,
    Span(0, 150): 4,
    Span(3, 40): 2,
    Span(0, 86_400): 2,
    EVERY_SECOND_MINUTE: 2,
    FOR_EVER: 1,
}
_TIMES_OF_AN_ALLOWANCE = {Span(20, 30): 3, Span(100, 4): 2, Span(0, 4): 2, EVERY_SECOND_MINUTE: 2}
_SHARED_SOURCE = {"apiVersion": "pulumi.com/v1", "kind": "Program", **SHARED_PROGRAM._asdict()}


class Move(NamedTuple):
    after_steps: int
    """How many steps the cluster takes before this move."""
    order_seed: int
    """This decides the order of those steps, so that a move keeps them when others are removed."""
    verb: str
    subject: str = ""
    detail: object = ""
    moment: str = ""
    """A moment such as RUN_START, if the move's steps count from the next one."""
    moment_of: str = ""
    """The Stack that has to reach the moment. By default, any will do."""

    def __str__(self):
        detail = str(self.detail or "")
        if self.verb.endswith(("lag", "every", "down")):
            detail = f"for {detail} s"
        elif self.verb == "lose the reply to":
            detail = f"number {detail}"
        when = self.moment and f"(after {self.moment})"
        return " ".join(filter(None, (self.verb, self.subject, detail, when)))


class History(NamedTuple):
    seed: int
    max_workspaces: int
    moves: tuple[Move, ...] = ()

    @property
    def keeps_records(self):
        """The manager may create StackRuns."""
        return self.seed % 2 == 1

    @property
    def has_oversight(self):
        """People approve plans, check for drift, cancel runs and hold workspaces."""
        return self.seed % 3 == 2

    @property
    def is_connected(self):
        """Stacks take outputs from each other, watch the Secret, filter paths or share a source."""
        return self.seed % 4 == 3

    @property
    def uses_git(self):
        if self.has_previews:
            return self.seed % 5 < 3
        return self.seed % 5 == 1 or self.theme == ROLLBACKS

    @property
    def strains_plans(self):
        """Programs are hard to plan or break a policy, and the CLI has deployed some stacks."""
        return self.seed % 7 == 4

    @property
    def has_previews(self):
        return self.theme == PREVIEWS

    @property
    def max_previews(self):
        return min(2, self.max_workspaces)

    @property
    def theme(self):
        """What the stories of a team are about. Most histories have no team."""
        return _THEMES.get(self.seed % 11)


def history_from(seed):
    random = Random(seed)
    history = History(seed, max_workspaces=random.choice((1, 2, 3, 3)))
    return history._replace(moves=_MoveMaker(history, random).moves())


class _MoveMaker:
    def __init__(self, history, random):
        self._history = history
        self._random = random
        weights = {1: 2, 2: 5, 3: 2} if history.is_connected else {1: 12, 2: 7, 3: 1}
        self._names = _NAMES[: self._choose(weights)]

    def moves(self):
        random = self._random
        moves = [Move(0, 0, *move) for move in self._opening()]
        verbs = self._favourite_verbs()
        if self._history.theme:
            return (*moves, *self._moves_of_a_team(verbs))
        for number in range(2, 2 + random.randint(2, 7)):
            verb = random.choice(verbs)
            if verb == "revert":  # Give the Stack an update to stop halfway through.
                moves.append(Move(0, number, "publish", "", f"{number}-risky", READY))
            moves.append(self._move(verb, number))
        return tuple(moves)

    def _moves_of_a_team(self, verbs):
        """Yield the moves of one or two stories, with other moves between them."""
        random = self._random
        numbers = count(2)
        unrest = random.choice((0.1, 0.1, 0.4))
        second = random.choice(list(STORIES))
        if self._history.has_previews and self._happens(0.7):
            second = PREVIEWS
        for theme in (self._history.theme, second)[: random.randint(1, 2)]:
            name = random.choice(self._names)
            for verb, moment in random.choice(_STORIES[theme]):
                subject, detail = self._particulars(verb, name, next(numbers))
                pause = int(random.random() ** 2 * _STEPS_AROUND_A_RUN * 2)
                yield Move(pause, random.getrandbits(30), verb, subject, detail, moment, name)
                if self._happens(unrest):
                    yield self._move(random.choice(verbs), next(numbers))
                if self._happens(unrest):
                    yield self._move(self._choose(WEIGHTS_OF_A_TEAM), next(numbers))
                if self._history.has_previews and self._happens(unrest):
                    yield self._move_about_previews(name, next(numbers))

    def _move_about_previews(self, name, number):
        verb = self._choose(WEIGHTS_OF_PREVIEWS)
        subject, detail = self._particulars(verb, name, number)
        moment = PREVIEW_RUNS if verb in VERBS_AGAINST_A_PREVIEW and self._happens(0.6) else ""
        pause = self._random.randrange(_STEPS_AROUND_A_RUN)
        return Move(pause, self._random.getrandbits(30), verb, subject, detail, moment, name)

    def _move(self, verb, number):
        random = self._random
        subject, detail = self._particulars(verb, random.choice(self._names), number)
        if verb in _VERBS_AGAINST_A_RUN and self._happens(0.6):
            moment = self._choose({RUN_START: 3, RUN_END: 1})
        elif verb in _MOMENTS_OF_PLANS and self._history.strains_plans:
            moment = random.choice(_MOMENTS_OF_PLANS[verb])
        else:
            moment = self._choose({"": 18, RUN_START: 1, RUN_END: 1})
        longest = _STEPS_AROUND_A_RUN if moment else _LONGEST_PAUSE_STEPS * len(self._names)
        pause = int(random.random() ** 2 * longest)
        return Move(pause, random.getrandbits(30), verb, subject, detail, moment)

    def _choose(self, weights):
        return self._random.choices(list(weights), weights.values())[0]

    def _happens(self, probability):
        return self._random.random() < probability

    def _opening(self):
        """Yield the verb, the subject and the detail of each move that precedes the first step."""
        strains_plans = self._history.strains_plans
        yield (
            "publish",
            "",
            self._revision(self._random.randint(0, 1)) if strains_plans else "1-works",
        )
        if self._history.theme:
            yield from self._installation_of_a_team()
        for name in self._names:
            if strains_plans and self._happens(0.35):
                yield "deploy with the CLI to", name, ""
            yield "create", name, self._first_spec(name)
            if self._history.keeps_records and self._happens(0.1):
                yield "add old records to", name, ""
            if self._history.theme and self._happens(0.9):
                yield "approve the next plan of", name, ""
            if self._history.theme == WINDOWS and self._happens(0.6):
                yield "label or unlabel", name, ""
        if self._history.has_previews and self._happens(0.2):
            yield "preview a change to all", "", self._proposal(_NUMBER_OF_A_FIRST_PREVIEW)
        if self._history.has_oversight or strains_plans:
            for name in self._names * self._random.randint(0, 3):
                yield "approve the next plan of", name, ""

    def _installation_of_a_team(self):
        if self._happens(0.6):
            yield "install or remove the policy", "", ""
        if self._happens(0.15):
            yield "run the manager", "", self._random.choice(list(OBSTACLES))

    def _revision(self, number):
        if self._history.theme and self._happens(0.7):
            return f"{number}-works"
        is_hard = self._history.strains_plans and self._happens(0.85)
        return f"{number}-{self._choose(_BEHAVIOURS_UNDER_PLANS if is_hard else _BEHAVIOURS)}"

    def _favourite_verbs(self):
        """Choose a few verbs for the history, so that rare faults come together more often."""
        verbs = [self._choose(_WEIGHTS) for _ in range(4)]
        for applies, weights, draws in (
            (self._history.has_oversight, _WEIGHTS_OF_OVERSIGHT, 2),
            (self._history.is_connected, _WEIGHTS_OF_CONNECTION, 4),
            (self._history.uses_git, _WEIGHTS_OF_GIT, 2),
            (self._history.strains_plans, _WEIGHTS_OF_PLANS, 4),
        ):
            if applies:
                verbs.append("publish")
                verbs += [self._choose(weights) for _ in range(draws)]
        if self._history.strains_plans and self._history.uses_git:
            verbs += ["merge and request a run of"] * 3
        return verbs

    def _particulars(self, verb, name, number):
        """Return the subject and the detail of a move. The number is new in each move."""
        choice = self._random.choice
        match verb:
            case "create":
                return name, self._new_spec(name)
            case "edit":
                return name, self._setting(name)
            case "rename":
                return name, choice(("with the annotation", "without the annotation"))
            case "restore":
                return name, choice(("with its status", "without its status"))
            case "cancel the run of":
                return name, choice(("with force", "without force"))
            case "publish" | "rotate the Secret and publish":
                return "", self._revision(number)
            case "publish while the git host is down, and request a run of":
                return name, f"{number}-works"
            case "publish a change to other files":
                return "", number
            case (
                "merge and request a run of" | "merge the preview of" | "merge the first preview of"
            ):
                return name, number
            case "allow previews of":
                return name, self._choose(_CREDENTIALS)
            case "preview a change to":
                return name, self._proposal(number)
            case "preview a change to all":
                return "", self._proposal(number)
            case "edit the preview of":
                return name, self._revision(number)
            case "change the approval of":
                return name, choice(list(_APPROVALS))
            case "take the git host down":
                return "", choice((3, 70, 700))
            case "request a rollback of":
                return name, number
            case "add a window to":
                if self._happens(0.7):
                    return name, ("Deny", self._choose(_TIMES_OF_A_DENIAL))
                return name, ("Allow", self._choose(_TIMES_OF_AN_ALLOWANCE))
            case "freeze":
                scope = "all Stacks" if self._happens(0.4) else choice(list(SCOPES))
                return scope, self._choose(_TIMES_OF_A_DENIAL)
            case "lag" if self._history.has_previews and self._happens(0.3):
                return "stackpreviews", choice((1, 4, 9))
            case "lag" if self._history.theme and self._happens(0.3):
                return "freezes", choice((1, 4, 9))
            case "lag":
                return choice(("stacks", "stacks", "pods", "programs")), choice((1, 4, 9))
            case "time out every":
                request = faults.STATUS_WRITE if self._happens(0.4) else choice(faults.REFUSABLE)
                return request, choice((1, 9, 9))
            case "forbid every":
                return choice(faults.REFUSABLE), choice((9, 40))
            case "lose the reply to":
                return self._choose(faults.WEIGHTS_OF_LOST_REPLIES), self._random.randint(1, 4)
        if verb in _VERBS_ABOUT_A_STACK or verb.endswith(_ENDINGS_ABOUT_A_STACK):
            return name, ""
        return "", ""

    def _proposal(self, number):
        return Proposal(
            revision=self._revision(number),
            has_pull_request=self._happens(0.7),
            is_on_branch=self._happens(0.3),
            has_owner=self._happens(0.7),
        )

    def _first_spec(self, name):
        spec = self._new_spec(name)
        if self._history.has_oversight:
            spec |= self._oversight()
        if self._history.is_connected:
            spec |= self._connections(name)
        if self._history.strains_plans:
            spec |= self._planning()
        if self._history.theme:
            spec |= self._teamwork(name)
        return spec

    def _teamwork(self, name):
        is_strict = self._history.theme in (DECISIONS, PREVIEWS)
        weights = {"Always": 6, "Destructive": 1} if is_strict else {"Never": 4, "Always": 1}
        spec = {"stack": name, "approval": self._choose(weights)}
        if self._happens(0.6):
            spec["paths"] = ["!docs"]
        if self._happens(0.2):
            spec["continueResyncOnCommitMatch"] = True
        if name != "a" and self._happens(0.4):
            spec["prerequisites"] = [{"name": "a"}]
        if self._history.has_previews and self._happens(0.95):
            spec["pullRequests"] = CREDENTIALS[self._choose(_CREDENTIALS)]
        return spec

    def _new_spec(self, name):
        spec = {"destroyOnFinalize": self._happens(0.7)}
        if name != "a" and self._happens(0.3):
            spec["stack"] = "a"
        if self._happens(0.4):
            spec |= self._random.choice(_USES_OF_THE_SECRET)
        if self._happens(0.5):
            spec |= self._setting(name)
        if self._history.uses_git and self._happens(0.9):
            branch = STABLE_BRANCH if self._happens(0.25) else MAIN_BRANCH
            spec |= {"programRef": None, "projectRepo": REPOSITORY, "branch": branch}
        return spec

    def _oversight(self):
        spec = {"approval": self._choose(_APPROVALS)}
        if self._happens(0.5):  # People ask for the checks, so that a history can end.
            spec["driftDetection"] = {"interval": "9000h", "correct": self._happens(0.6)}
        return spec

    def _planning(self):
        spec = {"approval": self._random.choice(list(_APPROVALS))}
        if self._happens(0.4):
            spec["policyPacks"] = [{"path": "policy"}]
        if self._happens(0.5):
            spec["paths"] = ["!docs"]
        return spec

    def _connections(self, name):
        """Let each Stack take outputs from the one before it, so that a change can reach all."""
        spec = {"stack": name}
        if self._happens(0.8):
            spec["writeOutputsToSecret"] = {"name": f"{name}-outputs"}
        if name != "a":
            outputs = self._choose({("id",): 4, ("token",): 4, ("id", "token"): 2, ("absent",): 1})
            before = _NAMES[_NAMES.index(name) - 1]
            spec["configFrom"] = {each: {"stack": before, "output": each} for each in outputs}
        if self._happens(0.5):
            spec["paths"] = ["!docs"]
        if not self._history.uses_git and self._happens(0.2):
            spec["fluxSource"] = {"sourceRef": _SHARED_SOURCE}
        return spec

    def _setting(self, name):
        choice = self._random.choice
        other = self._names[self._names.index(name) - 1]
        flag = self._happens(0.6)
        prerequisite = {"name": other if other != name else "absent"}
        fresh = prerequisite | {"requirement": {"succeededWithinDuration": "2s"}}
        settings = {
            "config": {"n": choice((1, 2))},
            "stack": choice(_NAMES[:2]),
            "destroyOnFinalize": flag,
            "preview": flag,
            "runProgram": flag,
            "allowEmpty": flag,
            "timeout": "10s",
            "prerequisites": [choice((prerequisite, fresh))] if flag else None,
            "workspaceReclaimPolicy": "Retain" if flag else "Delete",
            "writeOutputsToSecret": {"name": f"{name}-outputs"} if flag else None,
            "misspelt": choice((True, None)),
        }
        field = choice(list(settings))
        return {field: settings[field]}
