"""Checks callers for `--auth-mode kube`.

A caller needs a token for one of the agent's audiences, and permission to use the workspace.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from grpc import StatusCode

from agent.service.dispatch import Guard
from agent.service.statuses import CallStatus
from kube.access import AccessResult, Gatekeeper
from kube.client import connect
from kube.errors import KubeError
from kube.objects import ObjectKey

_REVIEW_SECONDS = 10
_CODES = {
    AccessResult.UNAUTHENTICATED: StatusCode.UNAUTHENTICATED,
    AccessResult.DENIED: StatusCode.PERMISSION_DENIED,
}


@asynccontextmanager
async def kube_guard(
    kubeconfig: str | None, context: str | None, workspace: ObjectKey, audiences: Sequence[str]
) -> AsyncIterator[Guard]:
    attributes = {
        "verb": "use",
        "group": "auto.pulumi.com",
        "version": "v1alpha1",
        "resource": "workspaces",
        "subresource": "rpc",
        **workspace._asdict(),
    }
    async with connect(kubeconfig, context, _REVIEW_SECONDS) as client:
        action = f"use workspaces/rpc of auto.pulumi.com on {workspace}"
        gate = Gatekeeper(client, {"resourceAttributes": attributes}, action, audiences)

        async def guard(authorization: str) -> CallStatus | None:
            try:
                verdict = await gate.check(authorization)
            except KubeError as error:
                return CallStatus(StatusCode.UNAUTHENTICATED, f"cannot review the token: {error}")
            code = _CODES.get(verdict.access)
            return CallStatus(code, verdict.message) if code else None

        yield guard
