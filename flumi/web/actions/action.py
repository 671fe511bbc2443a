"""The parts that every action has."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from agent.diffs import ResourceChange
from flumi.cluster.objects import StoredStack
from flumi.cluster.records import RecordedRun
from flumi.web.links import Links
from kube.client import Client
from kube.objects import ObjectKey

ANSWER_SECONDS = 10
"""How long an action waits for the manager, if it has to."""


class Order(NamedTuple):
    """What a person has asked of one Stack."""

    client: Client
    stack: StoredStack
    subject: str = ""
    """The plan, run, commit or request that was on the screen."""
    comment: str = ""
    has_option: bool = False


class Question(NamedTuple):
    """What an action will do. A person has to confirm it."""

    sentences: Sequence[str]
    steps: Sequence[ResourceChange] = ()
    option: str = ""
    """The label of a checkbox."""
    choices: Sequence[RecordedRun] = ()
    """The updates whose commits may become the subject."""


class Action(ABC):
    name: ClassVar[str]
    label: ClassVar[str]
    decision: ClassVar[str | None] = None
    """The annotation of a signed decision. It takes a comment, and a policy may guard it."""

    def subject_in(self, stack: StoredStack) -> str:
        """Return the run or the request that the action would now be about, if it needs one."""
        return ""

    def is_still_about(self, order: Order) -> bool:
        """True if the run or the request on the screen is still the Stack's."""
        return order.subject != "" and order.subject == self.subject_in(order.stack)

    async def check(self, order: Order) -> None:  # noqa: B027 - some actions are always possible
        """Raise FlumiError if the Stack's state does not allow the action."""

    async def question(self, order: Order) -> Question | None:
        """Return None only if the action cannot delete, interrupt or deploy anything unseen."""
        return None

    @abstractmethod
    async def perform(self, order: Order) -> str:
        """Make the request, and return a sentence that says so."""

    def page(self, links: Links, stack: ObjectKey, subject: str) -> str:
        """Return the address on which the action's effect shows."""
        return links.stack(stack)
