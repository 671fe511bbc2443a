"""Connects a service's methods to gRPC, and handles errors and authorization for every call."""

import re
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import Any, NoReturn

import grpc
import structlog
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from agent.service.messages import refuse_unknown_fields
from agent.service.statuses import CallStatus, is_expected, status_of

log = structlog.get_logger()

Context = grpc.aio.ServicerContext[Any, Any]
Guard = Callable[[str], Awaitable[CallStatus | None]]
"""Takes a call's authorization header. Returns a status to refuse the call, or None to allow it."""

_HEALTH = "/grpc.health.v1.Health/"
_OPERATORS_SERVICE = "agent.AutomationService"


def handlers_of(service: Any) -> grpc.GenericRpcHandler:
    """Route each RPC to the service's method of that name: WhoAmI goes to `who_am_i`."""
    handlers = {}
    for rpc in service.DESCRIPTOR.methods:
        method = getattr(service, re.sub(r"(?<=.)([A-Z])", r"_\1", rpc.name).lower())
        make = grpc.unary_unary_rpc_method_handler
        if rpc.server_streaming:
            make = grpc.unary_stream_rpc_method_handler
        handlers[rpc.name] = make(
            _grpc_handler(method, rpc),
            request_deserializer=GetMessageClass(rpc.input_type).FromString,
            response_serializer=GetMessageClass(rpc.output_type).SerializeToString,
        )
    return grpc.method_handlers_generic_handler(service.DESCRIPTOR.full_name, handlers)


def _grpc_handler(method: Any, rpc: MethodDescriptor) -> Any:
    operation = rpc.name.lower()
    for_operator = rpc.containing_service.full_name == _OPERATORS_SERVICE

    async def handle(request: Any, context: Context) -> Any:
        log.debug("call", rpc=operation)
        try:
            refuse_unknown_fields(request)
            if not rpc.server_streaming:
                return await method(request)
            async with aclosing(method(request)) as responses:
                async for response in responses:
                    await context.write(response)  # This waits while the client is slow to read.
            return None
        except grpc.aio.BaseError:
            raise  # The caller has disconnected.
        except Exception as error:
            if not is_expected(error):
                log.exception("a call failed unexpectedly", rpc=operation)
            await _abort(context, status_of(error, operation, for_operator=for_operator))

    return handle


async def _abort(context: Context, status: CallStatus) -> NoReturn:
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
