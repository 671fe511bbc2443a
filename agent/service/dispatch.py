"""Connects a service's methods to gRPC, and handles errors and authorization for every call."""

import re
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import Any, NoReturn

import grpc
import structlog
from google.protobuf.message_factory import GetMessageClass

from agent.errors import AgentError
from agent.service.messages import refuse_unknown_fields
from agent.service.statuses import Status, status_of

log = structlog.get_logger()

Context = grpc.aio.ServicerContext[Any, Any]
Guard = Callable[[str], Awaitable[Status | None]]
"""Takes a call's authorization header. Returns a status to refuse the call, or None to allow it."""

_HEALTH = "/grpc.health.v1.Health/"


def handlers_of(service: Any) -> grpc.GenericRpcHandler:
    """Route each RPC to the service's method of that name: WhoAmI goes to `who_am_i`."""
    handlers = {}
    for rpc in service.DESCRIPTOR.methods:
        method = getattr(service, re.sub(r"(?<=.)([A-Z])", r"_\1", rpc.name).lower())
        streams = rpc.server_streaming
        make = (
            grpc.unary_stream_rpc_method_handler if streams else grpc.unary_unary_rpc_method_handler
        )
        handlers[rpc.name] = make(
            _grpc_handler(method, rpc.name.lower(), streams),
            request_deserializer=GetMessageClass(rpc.input_type).FromString,
            response_serializer=GetMessageClass(rpc.output_type).SerializeToString,
        )
    return grpc.method_handlers_generic_handler(service.DESCRIPTOR.full_name, handlers)


def _grpc_handler(method: Any, operation: str, streams: bool) -> Any:
    async def handle(request: Any, context: Context) -> Any:
        log.debug("call", rpc=operation)
        try:
            refuse_unknown_fields(request)
            if not streams:
                return await method(request)
            async with aclosing(method(request)) as responses:
                async for response in responses:
                    await context.write(response)  # This waits while the client is slow to read.
            return None
        except (AgentError, OSError) as error:
            await _abort(context, status_of(error, operation))
        except grpc.aio.BaseError:
            raise  # The caller has disconnected.
        except Exception as error:
            log.exception("a call failed unexpectedly", rpc=operation)
            # Do not send the error's text, because it is not redacted and may hold secrets.
            problem = f"{operation} failed: {type(error).__name__}; see the agent's log"
            await _abort(context, Status(grpc.StatusCode.INTERNAL, problem))

    return handle


async def _abort(context: Context, status: Status) -> NoReturn:
    await context.abort(status.code, status.message, status.trailers)


class GuardInterceptor(grpc.aio.ServerInterceptor):
    """Checks every call with the guard, except health checks: a kubelet sends no token."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    async def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        if not handler_call_details.method.startswith(_HEALTH):
            metadata = dict(handler_call_details.invocation_metadata)
            if refusal := await self._guard(metadata.get("authorization", "")):
                log.info("refused a call", rpc=handler_call_details.method, why=refusal.message)

                async def refuse(_: Any, context: Context) -> NoReturn:
                    await _abort(context, refusal)

                return grpc.stream_stream_rpc_method_handler(refuse)
        return await continuation(handler_call_details)
