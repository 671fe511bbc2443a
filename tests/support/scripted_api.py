"""A real client of an API server whose answers a test writes."""

import asyncio
import json
from contextlib import asynccontextmanager
from tempfile import NamedTemporaryFile

from flumi.network.addresses import Address
from flumi.network.listener import serving
from kube.client import connect


@asynccontextmanager
async def client_of(handler, **options):
    listener = Address("127.0.0.1", 0).listen("a test")
    server = f"http://127.0.0.1:{listener.getsockname()[1]}"
    config = {
        "current-context": "c",
        "clusters": [{"name": "c", "cluster": {"server": server}}],
        "users": [{"name": "c", "user": {"token": "t"}}],
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}],
    }
    with NamedTemporaryFile("w") as kubeconfig:
        print(json.dumps(config), file=kubeconfig, flush=True)
        async with serving(listener, handler), connect(kubeconfig.name, **options) as client:
            yield client


@asynccontextmanager
async def running(work):
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def until(check):
    async with asyncio.timeout(30):
        while not check():
            await asyncio.sleep(0.01)
