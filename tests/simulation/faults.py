"""The faults on the manager's connections: refusals, lost replies and lagging watches."""

from collections import defaultdict

from kube.errors import Forbidden

STATUS_WRITE = "status write"
PATCH = "patch"
POD_CREATION = "pod creation"
POD_DELETION = "pod deletion"
RECORD_REQUEST = "request about a record"
AGENT_CALL = "call to an agent"
OTHER_REQUEST = "other request"

REFUSABLE = (PATCH, POD_CREATION, POD_DELETION, RECORD_REQUEST)
WEIGHTS_OF_LOST_REPLIES = {STATUS_WRITE: 3, AGENT_CALL: 3, OTHER_REQUEST: 3, RECORD_REQUEST: 1}

_FIRST_BACKOFF_SECONDS = 0.1
_LONGEST_BACKOFF_SECONDS = 30
_CATCH_UP_SECONDS = 1


class NetworkFaults:
    def __init__(self, clock):
        self._clock = clock
        self._refusals = {}
        self._forbidden = set()
        self._replies_until_loss = {}
        self.lag_until = defaultdict(float)
        """When the watches of each kind go on, by the kind's plural name."""
        self.lag_began = {}
        self.count = 0
        """How many requests have failed, and how many managers have died."""
        self.retries_end_at = 0
        """By this time, the manager has repeated every request that has failed."""

    def refuse(self, kind, error_type, seconds):
        self._refusals[kind] = (error_type, self._clock.now + seconds)

    def lag(self, plural, seconds):
        now = self._clock.now
        if self.lag_until[plural] + _CATCH_UP_SECONDS < now:
            self.lag_began[plural] = now
        self.lag_until[plural] = max(self.lag_until[plural], now + seconds)

    def behind_since(self, resource):
        """Return the time from which on a watch may not have told of changes yet."""
        now = self._clock.now
        is_behind = now <= self.lag_until[resource.plural] + _CATCH_UP_SECONDS
        return self.lag_began[resource.plural] if is_behind else now

    def expect_retry_within(self, seconds):
        self.retries_end_at = max(self.retries_end_at, self._clock.now + seconds)

    def forbid_for_good(self, kind):
        """Forbid that kind of request, as an installation does that lacks an RBAC rule."""
        self._forbidden.add(kind)

    def lose_reply(self, kind, number):
        """Lose the reply to one of the next requests of that kind. The next one is number 1."""
        self._replies_until_loss[kind] = number

    def raise_if_refused(self, kind):
        if kind in self._forbidden:
            raise Forbidden(f"the manager may not send a {kind}")
        error_type, until = self._refusals.get(kind, (None, 0))
        if self._clock.now < until:
            self._note_failure()
            raise error_type(f"the {kind} is refused")

    def is_reply_lost(self, kind):
        """Count a reply to that kind of request, and tell whether it is lost."""
        left = self._replies_until_loss.get(kind, 0)
        self._replies_until_loss[kind] = left - 1
        if left != 1:
            return False
        self._clock.say("the reply to that %s is lost", kind)
        self._note_failure()
        return True

    def _note_failure(self):
        self.count += 1
        backoff = min(_LONGEST_BACKOFF_SECONDS, _FIRST_BACKOFF_SECONDS * 2**self.count)
        self.expect_retry_within(backoff + 1)
