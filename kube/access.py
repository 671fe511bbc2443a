"""Asks the API server who holds a bearer token, and whether they may do one thing."""

import asyncio
import hashlib
import time
from collections import OrderedDict
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from kube.client import Client
from kube.objects import Json, Resource

TOKEN_REVIEWS = Resource("authentication.k8s.io", "v1", "tokenreviews", "TokenReview")
ACCESS_REVIEWS = Resource(
    "authorization.k8s.io", "v1", "subjectaccessreviews", "SubjectAccessReview"
)

_ALLOWED_SECONDS = 60
_REFUSED_SECONDS = 5
_MAX_REMEMBERED = 1024
_REVIEWS_AT_ONCE = 4


class Access(Enum):
    ALLOWED = "allowed"
    UNAUTHENTICATED = "unauthenticated"
    DENIED = "denied"


class Verdict(NamedTuple):
    access: Access
    message: str = ""


class Gatekeeper:
    def __init__(
        self, client: Client, attributes: Json, action: str, audiences: Sequence[str] = ()
    ) -> None:
        """`attributes` goes into the SubjectAccessReview; `action` says the same in words."""
        self._client = client
        self._attributes = attributes
        self._action = action
        self._audiences = list(audiences)
        self._remembered: OrderedDict[bytes, tuple[float, Verdict]] = OrderedDict()
        self._reviews = asyncio.Semaphore(_REVIEWS_AT_ONCE)

    async def check(self, authorization: str) -> Verdict:
        """Raises KubeError if the API server cannot be asked."""
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not token.strip() or not token.isascii():
            return Verdict(Access.UNAUTHENTICATED, "a bearer token is required")
        key = hashlib.sha256(token.encode()).digest()
        if verdict := self._recall(key):
            return verdict
        async with self._reviews:
            verdict = self._recall(key) or await self._review(token.strip())
        seconds = _ALLOWED_SECONDS if verdict.access is Access.ALLOWED else _REFUSED_SECONDS
        self._remembered[key] = (time.monotonic() + seconds, verdict)
        if len(self._remembered) > _MAX_REMEMBERED:
            self._remembered.popitem(last=False)
        return verdict

    def _recall(self, key: bytes) -> Verdict | None:
        until, verdict = self._remembered.get(key, (0, None))
        return verdict if time.monotonic() < until else None

    async def _review(self, token: str) -> Verdict:
        request = {"spec": {"token": token, "audiences": self._audiences}}
        status = (await self._client.create(TOKEN_REVIEWS, request))["status"]
        # An authenticator that knows nothing of audiences says yes without naming one.
        meant_for_us = not self._audiences or set(self._audiences) & set(
            status.get("audiences", ())
        )
        if not (status.get("authenticated") and meant_for_us):
            wanted = f" for the audience {', '.join(self._audiences)}" if self._audiences else ""
            return Verdict(Access.UNAUTHENTICATED, f"the token is not valid{wanted}")
        user = status["user"]
        subject = {key: user[key] for key in ("uid", "groups", "extra") if key in user}
        request = {"spec": {"user": user["username"], **subject, **self._attributes}}
        if (await self._client.create(ACCESS_REVIEWS, request))["status"]["allowed"]:
            return Verdict(Access.ALLOWED)
        return Verdict(Access.DENIED, f"forbidden: {user['username']} may not {self._action}")
