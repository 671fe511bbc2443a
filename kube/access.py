"""Asks the API server who a user is, and whether a user may do one action."""

import asyncio
import hashlib
import time
from collections import OrderedDict
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from kube.client import Client
from kube.errors import Unavailable
from kube.objects import Json, ObjectKey, Resource

TOKEN_REVIEWS = Resource("authentication.k8s.io", "v1", "tokenreviews", "TokenReview")
ACCESS_REVIEWS = Resource(
    "authorization.k8s.io", "v1", "subjectaccessreviews", "SubjectAccessReview"
)
SELF_REVIEWS = Resource("authentication.k8s.io", "v1", "selfsubjectreviews", "SelfSubjectReview")
SELF_ACCESS_REVIEWS = Resource(
    "authorization.k8s.io", "v1", "selfsubjectaccessreviews", "SelfSubjectAccessReview"
)

_ALLOWED_SECONDS = 60
_REFUSED_SECONDS = 5
_MAX_CACHED = 1024
_REVIEWS_AT_ONCE = 4
_CHECK_SECONDS = 30


class AccessResult(Enum):
    ALLOWED = "allowed"
    UNAUTHENTICATED = "unauthenticated"
    DENIED = "denied"


class Verdict(NamedTuple):
    access: AccessResult
    message: str = ""


async def own_user_name(client: Client) -> str:
    """Return the name by which the API server knows the client's user."""
    name: str = (await client.create(SELF_REVIEWS, {}))["status"]["userInfo"]["username"]
    return name


async def is_allowed(client: Client, verb: str, resource: Resource, key: ObjectKey) -> bool:
    """Tell whether the client's user may do that to the object."""
    attributes = {"verb": verb, "group": resource.group, "resource": resource.plural}
    review = {"spec": {"resourceAttributes": attributes | key._asdict()}}
    return bool((await client.create(SELF_ACCESS_REVIEWS, review))["status"]["allowed"])


class Gatekeeper:
    """Checks tokens with a TokenReview and a SubjectAccessReview, and caches the answers."""

    def __init__(
        self, client: Client, attributes: Json, action: str, audiences: Sequence[str] = ()
    ) -> None:
        """Guard one action.

        `attributes` describes it in the SubjectAccessReview, and `action` in error messages.
        """
        self._client = client
        self._attributes = attributes
        self._action = action
        self._audiences = list(audiences)
        self._cache: OrderedDict[bytes, tuple[float, Verdict]] = OrderedDict()
        self._reviews = asyncio.Semaphore(_REVIEWS_AT_ONCE)

    async def check(self, authorization: str) -> Verdict:
        """Check an Authorization header. Raise KubeError if the API server cannot be asked."""
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not token.strip() or not token.isascii():
            return Verdict(AccessResult.UNAUTHENTICATED, "a bearer token is required")
        key = hashlib.sha256(token.encode()).digest()
        if verdict := self._cached(key):
            return verdict
        try:
            # Without a deadline, callers would pile up here while the API server is slow.
            async with asyncio.timeout(_CHECK_SECONDS), self._reviews:
                verdict = self._cached(key) or await self._review(token.strip())
        except TimeoutError:
            raise Unavailable("the API server did not review the token in time") from None
        seconds = _ALLOWED_SECONDS if verdict.access is AccessResult.ALLOWED else _REFUSED_SECONDS
        self._cache[key] = (time.monotonic() + seconds, verdict)
        if len(self._cache) > _MAX_CACHED:
            self._cache.popitem(last=False)
        return verdict

    def _cached(self, key: bytes) -> Verdict | None:
        until, verdict = self._cache.get(key, (0, None))
        return verdict if time.monotonic() < until else None

    async def _review(self, token: str) -> Verdict:
        request = {"spec": {"token": token, "audiences": self._audiences}}
        status = (await self._client.create(TOKEN_REVIEWS, request))["status"]
        # An authenticator that does not support audiences accepts the token and returns none, so
        # check the returned audiences.
        confirmed_audiences = set(self._audiences) & set(status.get("audiences", ()))
        meant_for_us = not self._audiences or confirmed_audiences
        if not (status.get("authenticated") and meant_for_us):
            wanted = f" for the audience {', '.join(self._audiences)}" if self._audiences else ""
            return Verdict(AccessResult.UNAUTHENTICATED, f"the token is not valid{wanted}")
        user = status["user"]
        subject = {key: user[key] for key in ("uid", "groups", "extra") if key in user}
        request = {"spec": {"user": user["username"], **subject, **self._attributes}}
        review = await self._client.create(ACCESS_REVIEWS, request)
        if review["status"]["allowed"]:
            return Verdict(AccessResult.ALLOWED)
        return Verdict(AccessResult.DENIED, f"forbidden: {user['username']} may not {self._action}")
