"""Sends HTTP requests to a git host, with the proxy and the certificates that apply to it."""

import http.client
import ssl
import urllib.request
from functools import lru_cache, partial
from urllib.parse import urljoin, urlsplit

from agent.errors import GitRefused, GitUnreachable
from agent.fetch.watched_http import WatchedHandler, retry_after, usual_trust
from agent.git.transfer import GitBusy, Transfer
from agent.git.urls import DEFAULT_PORTS
from kube.proxies import proxy_for

_MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)


def request(
    url: str, headers: dict[str, str], body: bytes | None, *, ca_bundle: str, transfer: Transfer
) -> http.client.HTTPResponse:
    """Send a request, and follow redirects.

    The Authorization header goes only to the server of the first URL.
    """
    for _ in range(_MAX_REDIRECTS + 1):
        response = _send(url, headers, body, ca_bundle=ca_bundle, transfer=transfer)
        if response.status not in _REDIRECTS:
            return response
        response.close()
        target = urljoin(url, response.headers.get("Location", ""))
        if urlsplit(target).scheme not in ("https", urlsplit(url).scheme):
            raise GitRefused("the host redirects to a URL that is not HTTPS")
        if not is_same_server(url, target):
            headers = {name: value for name, value in headers.items() if name != "Authorization"}
        url = target
    raise GitRefused(f"the host redirects more than {_MAX_REDIRECTS} times")


def is_same_server(url: str, target: str) -> bool:
    """Tell whether both URLs are on one server.

    A step from HTTP to HTTPS stays on the server, if both use their usual ports.
    """
    first = urlsplit(url)
    second = urlsplit(target)
    step = [(part.scheme, part.port or DEFAULT_PORTS[part.scheme]) for part in (first, second)]
    is_upgrade = step == [("http", 80), ("https", 443)]
    return first.hostname == second.hostname and (step[0] == step[1] or is_upgrade)


def raise_if_temporary(response: http.client.HTTPResponse, explanation: str = "") -> None:
    """Raise GitBusy or GitUnreachable if the answer says that a retry may succeed.

    `explanation` is the host's own text, with any credentials masked.
    """
    message = with_explanation(f"the host answers with HTTP {response.status}", explanation)
    if response.status >= 400 and (seconds := retry_after(response.headers)):
        busy = GitBusy(message)
        busy.seconds = seconds
        raise busy
    if response.status in (408, 429) or response.status >= 500:
        raise GitUnreachable(message)


def with_explanation(cause: str, explanation: str) -> str:
    return f"{cause}: {explanation}" if explanation.strip() else cause


def _send(
    url: str, headers: dict[str, str], body: bytes | None, ca_bundle: str, transfer: Transfer
) -> http.client.HTTPResponse:
    scheme = urlsplit(url).scheme
    proxy = proxy_for(url)
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler({scheme: proxy} if proxy else {}))
    opener.add_handler(WatchedHandler(lambda _: transfer.check(), partial(tls_context, ca_bundle)))
    opener.add_handler(urllib.request.UnknownHandler())
    # Some hosts speak git's protocol only to a client whose name starts with git/.
    message = urllib.request.Request(url, body, {"User-Agent": "git/flumi", **headers})
    response: http.client.HTTPResponse = opener.open(message, timeout=transfer.connect_timeout)
    return response


@lru_cache(maxsize=8)
def tls_context(ca_bundle: str) -> ssl.SSLContext:
    """Return a context that trusts the usual authorities, and those in the bundle."""
    context = usual_trust()
    if ca_bundle:
        try:
            context.load_verify_locations(cadata=ca_bundle.encode("ascii", "ignore").decode())
        except (ssl.SSLError, ValueError):
            raise GitRefused("the CA bundle is not a list of certificates in PEM format") from None
    return context
