"""What the leader remembers between two passes over a Stack. Nothing here does I/O.

A new leader starts with none of it, so losing it may cost time but must never cost safety.
"""

from typing import NamedTuple

from controllers.api.stack import Identity
from controllers.stack.model.actions import StartRun
from controllers.stack.model.decision import Decision
from controllers.stack.model.observation import LastAction
from controllers.stack.model.stack import Stack
from controllers.stack.workspace.slots import Slots
from kube.objects import ObjectKey


class _Claim(NamedTuple):
    identity: Identity
    stack_version: int


class Memory:
    def __init__(self, slots: Slots) -> None:
        self.slots = slots
        self._last_actions: dict[ObjectKey, tuple[str, LastAction]] = {}
        self._claims: dict[ObjectKey, _Claim] = {}
        self.starting: set[ObjectKey] = set()
        """The Stacks whose last decision starts a run. Their status may not name it yet."""

    def last_action_of(self, stack: Stack) -> LastAction | None:
        """Return the Stack's last action with its result, or None."""
        uid, last_action = self._last_actions.get(stack.key, ("", None))
        # Another uid is an earlier Stack of that name.
        return last_action if uid == stack.uid else None

    def set_last_action(self, stack: Stack, last_action: LastAction | None) -> None:
        if last_action:
            self._last_actions[stack.key] = (stack.uid, last_action)
        else:
            self._last_actions.pop(stack.key, None)

    def unwritten_claims(self) -> list[tuple[ObjectKey, Identity]]:
        """Return the Pulumi stacks that Stacks have taken, and that their status may not name."""
        return [(key, claim.identity) for key, claim in self._claims.items()]

    def reserve(self, stack: Stack, decision: Decision) -> None:
        """Note the pod and the Pulumi stack that the decision takes, and the run that it starts.

        Call this before anything is awaited, so that the next Stack's pass sees them.
        """
        self.slots.note_need(stack.key, decision.pod_need)
        if isinstance(decision.action, StartRun):
            self.starting.add(stack.key)
        else:
            self.starting.discard(stack.key)
        if decision.claim:
            self._claims[stack.key] = _Claim(decision.claim, stack.version)
            return
        # A write whose reply was lost may have stored the claim. Only a later version shows that.
        claim = self._claims.get(stack.key)
        if claim and claim.stack_version < stack.version:
            del self._claims[stack.key]

    def forget(self, key: ObjectKey) -> None:
        self._last_actions.pop(key, None)
        self._claims.pop(key, None)
        self.starting.discard(key)
        self.slots.forget(key)
