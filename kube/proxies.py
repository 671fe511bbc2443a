"""Chooses a proxy from HTTP_PROXY, HTTPS_PROXY and NO_PROXY."""

import ipaddress
import urllib.request
from contextlib import suppress
from urllib.parse import urlsplit


def proxy_for(url: str) -> str | None:
    """Return the proxy that kubectl would use for this URL.

    Loopback addresses are never proxied, and NO_PROXY may list networks in CIDR form.
    """
    parts = urlsplit(url)
    proxies = urllib.request.getproxies()
    if parts.hostname == "localhost" or urllib.request.proxy_bypass(parts.netloc):
        return None
    for network in ("127.0.0.0/8", "::1", *proxies.get("no", "").split(",")):
        with suppress(ValueError):
            address = ipaddress.ip_address(parts.hostname or "")
            if address in ipaddress.ip_network(network.strip(), strict=False):
                return None
    return proxies.get(parts.scheme)
