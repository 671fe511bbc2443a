import asyncio
import gc
from types import SimpleNamespace

from agent.errors import Interrupted
from agent.redaction import Redactor
from agent.service.jobs import Jobs


async def test_a_read_whose_caller_has_gone_logs_no_traceback(caplog):
    def work(session):
        session.stop.wait()
        raise Interrupted("interrupted")

    jobs = Jobs(SimpleNamespace(version=None, redactor=Redactor()))
    caller = asyncio.create_task(jobs.read("inspect", work))
    await asyncio.sleep(0)
    caller.cancel()
    await jobs.wait_for_all()
    assert caller.cancelled()
    del caller, jobs
    await asyncio.sleep(0)
    gc.collect()
    assert caplog.text == ""
