import asyncio
import json

import pytest

from kube.backoff import backoff
from kube.codec import DEPTH_KEPT, decode
from kube.objects import ObjectKey
from kube.proxies import proxy_for
from kube.workqueue import WorkQueue

A, B = ObjectKey("n", "a"), ObjectKey("n", "b")


def test_one_very_deep_object_does_not_hide_its_neighbours():
    tricky = 'a "[{ \\'
    raw = f'[{json.dumps(tricky)},{"[" * 5000}"]"{"]" * 5000},{{"b":1}}]'.encode()
    before, deep, after = decode(raw)
    assert (before, after) == (tricky, {"b": 1})
    depth = 1
    while deep is not None:
        (deep,), depth = deep, depth + 1
    assert depth == DEPTH_KEPT


def test_backoff_doubles_up_to_its_cap():
    assert 3 <= backoff(3, 1, 30) <= 4
    assert 22 <= backoff(10_000, 1, 30) <= 30


@pytest.mark.parametrize(
    ("url", "proxied"),
    [
        ("https://127.0.0.1:6443", False),
        ("https://[::1]:6443", False),
        ("https://10.96.0.1", False),
        ("https://api.internal.test", False),
        ("https://api.example.test", True),
        ("https://192.0.2.1", True),
    ],
)
def test_proxy_settings_are_read_as_kubectl_reads_them(url, proxied, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://proxy.test")
    monkeypatch.setenv("no_proxy", "10.0.0.0/8, .internal.test")
    assert proxy_for(url) == ("http://proxy.test" if proxied else None)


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
