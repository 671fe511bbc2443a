"""Lets in only the browsers that have opened a printed address, and only from flumi's own pages."""

import secrets
from collections.abc import Callable

from aiohttp import web
from aiohttp.typedefs import Handler

from flumi.network.addresses import Address

FORM_TOKEN = "form-token"
_COOKIE = "flumi"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none';"
    " frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NOT_SIGNED_IN = (
    "This browser is not signed in. Open the last address that `flumi ui` has printed.\n"
    "Each address works only once, and only for the process that has printed it.\n"
)


class Guard:
    def __init__(self, address: Address, on_sign_in: Callable[[str], None]) -> None:
        """`on_sign_in` gets the next address whenever one is used up."""
        self.root = f"/{secrets.token_urlsafe(12)}"
        """All pages are below this path, and so is the cookie.

        A browser sends a cookie to every port of its host. Another server there cannot guess this.
        """
        self.form_token = secrets.token_urlsafe(32)
        self._host = str(address).removesuffix(":80")
        self._on_sign_in = on_sign_in
        self._session = secrets.token_urlsafe(32)
        self._one_time_token = secrets.token_urlsafe(32)

    @property
    def sign_in_url(self) -> str:
        return f"http://{self._host}{self.root}/?token={self._one_time_token}"

    @web.middleware
    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        origin = f"http://{self._host}"
        if request.headers.get("Host") != self._host:
            raise web.HTTPForbidden(text=f"This server answers only as {origin}.\n")
        is_reading = request.method in ("GET", "HEAD")
        if request.headers.get("Origin", origin if is_reading else None) != origin:
            raise web.HTTPForbidden(text="The request has not come from a page of flumi.\n")
        if request.method == "GET" and _is_same(request.query.get("token"), self._one_time_token):
            raise self._sign_in()
        if not _is_same(request.cookies.get(_COOKIE), self._session):
            raise web.HTTPForbidden(text=_NOT_SIGNED_IN)
        if not (is_reading or _is_same((await request.post()).get(FORM_TOKEN), self.form_token)):
            raise web.HTTPForbidden(text="The form's token is wrong. Load the page again.\n")
        return await handler(request)

    def _sign_in(self) -> web.HTTPSeeOther:
        self._one_time_token = secrets.token_urlsafe(32)
        self._on_sign_in(self.sign_in_url)
        redirect = web.HTTPSeeOther(f"{self.root}/")
        # With SameSite=Strict, a browser that came from another site would withhold this cookie.
        redirect.set_cookie(_COOKIE, self._session, path=self.root, httponly=True, samesite="Lax")
        return redirect


async def add_security_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _is_same(given: object, secret: str) -> bool:
    return isinstance(given, str) and given.isascii() and secrets.compare_digest(given, secret)
