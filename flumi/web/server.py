"""Connects the routes to the pages, and serves them."""

import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from flumi.cluster.live_logs import LiveLogs
from flumi.cluster.live_stacks import LiveStacks
from flumi.cluster.rights import user_name
from flumi.errors import FlumiError
from flumi.network.addresses import Address
from flumi.web import pages
from flumi.web.actions.submitting import submit
from flumi.web.guard import Guard, add_security_headers
from flumi.web.links import Links
from flumi.web.problems import problem_page
from flumi.web.rendering import environment
from flumi.web.site import A_MINUTE, Page, Site, Visit
from kube.client import Client
from kube.errors import KubeError

_STATIC = Path(__file__).with_name("static")
_MAX_FORM_BYTES = 64 * 2**10
_SHUTDOWN_SECONDS = 1


@asynccontextmanager
async def serving_view(
    client: Client, address: Address, namespace: str | None, on_sign_in: Callable[[str], None]
) -> AsyncIterator[str]:
    """Serve the view within the block. Yield the address that signs in the first browser."""
    async with AsyncExitStack() as cleanup:
        listener = cleanup.enter_context(address.listen("the web view"))
        guard = Guard(address._replace(port=listener.getsockname()[1]), on_sign_in)
        site = Site(client, Links(guard.root), LiveStacks(client, namespace), LiveLogs(client))
        cleanup.push_async_callback(site.stacks.close)
        cleanup.push_async_callback(site.logs.close)
        runner = web.AppRunner(
            _application(site, guard), access_log=None, shutdown_timeout=_SHUTDOWN_SECONDS
        )
        await runner.setup()
        cleanup.push_async_callback(runner.cleanup)
        await web.SockSite(runner, listener).start()
        yield guard.sign_in_url


def _application(site: Site, guard: Guard) -> web.Application:
    templates = environment(site=site, links=site.links, form_token=guard.form_token)

    def showing(build: Callable[[Visit], Awaitable[Page]]) -> Handler:
        async def show(request: web.Request) -> web.Response:
            visit = Visit(site, request)
            try:
                page = await build(visit)
                site.user = await visit.kept("user", A_MINUTE, lambda: user_name(site.client))
            except (FlumiError, KubeError) as error:
                page = problem_page(error)
            template = templates.get_template(page.template)
            html = template.render(page.values, page=page, visit=visit)
            return _response(request, page.status, html.encode())

        return show

    async def act(request: web.Request) -> web.Response:
        raise web.HTTPSeeOther(await submit(Visit(site, request), await request.post()))

    application = web.Application(middlewares=[guard.admit], client_max_size=_MAX_FORM_BYTES)
    application.on_response_prepare.append(add_security_headers)
    routes = application.router
    routes.add_static(f"{guard.root}/static", _STATIC)
    routes.add_post(guard.root + pages.ACTION, act)
    for path, build in pages.BY_PATH.items():
        routes.add_get(guard.root + path, showing(build))
    return application


def _response(request: web.Request, status: int, html: bytes) -> web.Response:
    """Send nothing if the browser shows this very page already."""
    tag = f'"{hashlib.sha256(html).hexdigest()}"'
    if request.headers.get("If-None-Match") == tag:
        return web.Response(status=304, headers={"ETag": tag})
    return web.Response(
        status=status, body=html, content_type="text/html", charset="utf-8", headers={"ETag": tag}
    )
