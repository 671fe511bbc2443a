"""The baseline for downloads: `bare_server.py STYLE PORT SIZE` returns constant bytes."""

import asyncio
import sys

import uvloop
from aiohttp import web


async def serve(style, port, body):
    async def handle(_):
        return web.Response(body=body)

    if style == "application":
        application = web.Application()
        application.router.add_get("/", handle)
        runner = web.AppRunner(application, access_log=None)
    else:
        runner = web.ServerRunner(web.Server(handle, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    print("listening", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(serve(sys.argv[1], int(sys.argv[2]), bytes(int(sys.argv[3]))))
