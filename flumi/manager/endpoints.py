"""The manager's HTTP handlers for health probes, metrics and debugging."""

import os
import re
import ssl
from collections.abc import Callable

import structlog
from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, disable_created_metrics, generate_latest

from flumi.network.addresses import is_loopback
from flumi.network.listener import Handler
from kube.access import AccessResult, Gatekeeper
from kube.certificates import self_signed
from kube.client import Client
from kube.errors import KubeError

log = structlog.get_logger()


def probes(why_not_ready: Callable[[], str | None]) -> Handler:
    async def handle(request: web.BaseRequest) -> web.Response:
        if request.path not in ("/healthz", "/readyz"):
            return _text_response(404, "not found; use /healthz or /readyz")
        problem = why_not_ready() if request.path == "/readyz" else None
        return _text_response(503, problem) if problem else _text_response(200, "ok")

    return handle


def for_loopback_names(handler: Handler) -> Handler:
    """Refuse other host names, so that a web page cannot read a forwarded port by DNS rebinding."""

    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        if not is_loopback(re.sub(r":[0-9]*$", "", request.host).strip("[]")):
            return _text_response(
                403, "this address answers only to localhost or a loopback address"
            )
        return await handler(request)

    return handle


def metrics(authorize_with: Client | None) -> Handler:
    """Return the /metrics handler. If a client is given, callers need a token that RBAC allows."""
    disable_created_metrics()  # type: ignore[no-untyped-call]
    attributes = {"nonResourceAttributes": {"path": "/metrics", "verb": "get"}}
    gate = Gatekeeper(authorize_with, attributes, "get /metrics") if authorize_with else None

    async def handle(request: web.BaseRequest) -> web.Response:
        if request.path != "/metrics":
            return _text_response(404, "not found; use /metrics")
        refusal = await _refusal(gate, request) if gate else None
        if refusal is not None:
            return refusal
        headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(body=generate_latest(), headers=headers)

    return handle


async def _refusal(gate: Gatekeeper, request: web.BaseRequest) -> web.Response | None:
    try:
        verdict = await gate.check(request.headers.get("Authorization", ""))
    except KubeError as error:
        log.warning("cannot check a scraper's token", error=str(error))
        return _text_response(503, "cannot check the token with the API server")
    if verdict.access is AccessResult.ALLOWED:
        return None
    return _text_response(
        401 if verdict.access is AccessResult.UNAUTHENTICATED else 403, verdict.message
    )


def self_signed_tls() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    # The ssl module loads only from a path, and the root file system may be read-only. An in-memory
    # file meets both needs.
    with open(os.memfd_create("certificate"), "wb", buffering=0) as file:
        file.write(b"".join(self_signed("flumi")))
        context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
    return context


def _text_response(status: int, text: str) -> web.Response:
    return web.Response(status=status, text=text + "\n")
