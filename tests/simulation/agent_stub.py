"""Stands in for the gRPC stub of one agent. A call reaches the model agent in a later step."""

from functools import partial, partialmethod

from grpc import StatusCode
from grpc.aio import AioRpcError, Metadata

from agent.errors import AgentError
from agent.service.statuses import status_of
from tests.simulation.faults import AGENT_CALL
from tests.simulation.pod_agent import ModelAgent


class ModelStub:
    def __init__(self, world, loop, agent):
        self._world = world
        self._loop = loop
        self._agent = agent

    def _call(self, handle, request, timeout, waits_for_end=False):
        future = self._loop.create_future()
        self._world.clock.soon(self._arrive, future, handle, request, waits_for_end)
        return future

    CheckValues = partialmethod(_call, ModelAgent.check_values)
    Load = partialmethod(_call, ModelAgent.load)
    InspectStack = partialmethod(_call, ModelAgent.inspect_stack)
    StartRun = partialmethod(_call, ModelAgent.start_run)
    GetRun = partialmethod(_call, ModelAgent.get_run)
    WaitRun = partialmethod(_call, ModelAgent.get_run, waits_for_end=True)
    CancelRun = partialmethod(_call, ModelAgent.cancel_run)

    def _arrive(self, future, handle, request, waits_for_end):
        if future.cancelled() or self._loop.is_closed():
            return
        self._world.clock.say("an agent is asked to %s", handle.__name__)
        if not self._agent.is_reachable:
            self._loop.reply(future, _lost_connection())
            return
        run = self._agent.live_run
        if waits_for_end and run and run.name == request.id:
            run.waiters.append(partial(self._end_wait, future, run, request))
        else:
            self._answer(future, handle, request)

    def _end_wait(self, future, run, request):
        if future.cancelled():
            return
        if run.has_result:
            self._answer(future, ModelAgent.get_run, request)
        else:
            self._loop.reply(future, _lost_connection())

    def _answer(self, future, handle, request):
        try:
            answer = handle(self._agent, request)
        except AgentError as error:
            status = status_of(error, handle.__name__)
            answer = _rpc_error(status.code, status.message, status.trailers)
        if self._world.faults.is_reply_lost(AGENT_CALL):
            answer = _lost_connection()
        self._loop.reply(future, answer)


def _lost_connection():
    return _rpc_error(StatusCode.UNAVAILABLE, "the connection was lost", ())


def _rpc_error(code, message, trailers):
    return AioRpcError(code, Metadata(), Metadata(*trailers), message)
