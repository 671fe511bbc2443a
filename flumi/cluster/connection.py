"""Connects to the cluster of the user's kubeconfig."""

import logging
from contextlib import AbstractAsyncContextManager

from kube.client import Client, connect
from kube.impersonation import Impersonation


def connected(
    kubeconfig: str | None,
    context: str | None,
    acting_as: Impersonation | None = None,
    request_seconds: float = 30,
) -> AbstractAsyncContextManager[Client]:
    # Silence the library's log, because the caller reports the same errors itself.
    logging.getLogger("kubernetes_asyncio").addHandler(logging.NullHandler())
    return connect(kubeconfig, context, request_seconds, acting_as)
