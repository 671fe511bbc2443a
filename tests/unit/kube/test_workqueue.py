import asyncio

from kube.objects import ObjectKey
from kube.workqueue import WorkQueue

A, B = ObjectKey("n", "a"), ObjectKey("n", "b")


async def run_queue_until(finished, queue, workers):
    running = asyncio.create_task(queue.run(workers))
    await finished.wait()
    running.cancel()


async def test_a_key_added_during_its_pass_runs_once_more_and_never_twice_at_once():
    passes, finished = [], asyncio.Event()

    async def reconcile(key):
        passes.append(f"start {key.name}")
        if len(passes) == 1:
            for _ in range(3):
                queue.add(A)
                await asyncio.sleep(0)
        elif key == A:
            queue.add(B)
        passes.append(f"end {key.name}")
        if key == B:
            finished.set()

    queue = WorkQueue("test", reconcile)
    queue.add(A)
    queue.add(A)
    await run_queue_until(finished, queue, workers=4)
    assert passes == ["start a", "end a", "start a", "end a", "start b", "end b"]


async def test_a_failing_key_is_retried_and_holds_up_no_other():
    passes, finished = [], asyncio.Event()

    async def reconcile(key):
        passes.append(key)
        if key == A and passes.count(A) < 3:
            raise RuntimeError("a bug")
        if key == A:
            finished.set()

    queue = WorkQueue("test", reconcile)
    queue.add(A)
    queue.add(B)
    await run_queue_until(finished, queue, workers=1)
    assert passes == [A, B, A, A]
