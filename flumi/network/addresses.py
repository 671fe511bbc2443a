"""Parses listen addresses and advertised addresses, in the forms that Go programs accept."""

import ipaddress
import os
import re
import socket
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from flumi.errors import FlumiError

_BIND = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<host>[^:\[\]\s]*)):(?P<port>[0-9]{1,5})")
_HOST_AND_PATH = re.compile(r"(?:\[[0-9A-Fa-f:.]+\]|[\w.-]+)(?::[0-9]+)?(?:/[\w.~%/-]*)?", re.ASCII)


class Address(NamedTuple):
    host: str
    """An empty host means every interface."""
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        match = _BIND.fullmatch(text)
        if match is None or int(match["port"]) > 65535:
            raise ValueError(f"{text!r} is not HOST:PORT, :PORT or [IPV6]:PORT")
        return cls(match["v6"] or match["host"], int(match["port"]))

    @classmethod
    def parse_loopback(cls, text: str) -> "Address":
        address = cls.parse(text)
        if not is_loopback(address.host):
            raise ValueError(f"{text!r} is not a loopback address, such as 127.0.0.1:9091")
        # A hosts file could give the name another address.
        return address._replace(host="127.0.0.1") if address.host == "localhost" else address

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def listen(self, purpose: str) -> socket.socket:
        try:
            if self.host in ("", "::") and socket.has_dualstack_ipv6():
                return socket.create_server(
                    ("::", self.port), family=socket.AF_INET6, dualstack_ipv6=True
                )
            family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
            return socket.create_server(self, family=family)
        except (OSError, TypeError, UnicodeError) as error:
            cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
            raise FlumiError(f"cannot listen on {self} for {purpose}: {cause}") from error

    def default_advertised(self) -> str:
        """Return the base URL to advertise when --program-fs-adv-addr is not given."""
        host = self.host or "localhost"
        if host in ("0.0.0.0", "::"):
            host = os.environ.get("HOSTNAME") or socket.gethostname()
        return f"http://{Address(host, self.port)}"


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def base_url(advertised: str) -> str:
    """Convert the value of --program-fs-adv-addr to a URL without a trailing slash."""
    url = advertised if "://" in advertised else f"http://{advertised}"
    scheme, _, rest = url.partition("://")
    if scheme not in ("http", "https") or not _HOST_AND_PATH.fullmatch(rest):
        raise ValueError("it must look like HOST[:PORT], [IPV6]:PORT or https://HOST[/PATH]")
    if urlsplit(url).port == 0:
        raise ValueError("its port must not be 0")
    return url.rstrip("/")
