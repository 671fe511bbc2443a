"""HTTP whose every read can be ended, however slowly a server sends its headers or its body.

A socket's own timeout starts again with each byte, so it is no deadline.
"""

import email.message
import email.utils
import http.client
import io
import socket
import ssl
import time
import urllib.request
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

CHECK_SECONDS = 0.1

Check = Callable[[float], None]
"""This gets the seconds for which the server has been silent. It raises to end the request."""


def usual_trust() -> ssl.SSLContext:
    """Return a context that trusts the system's authorities, and the public ones in any image."""
    import certifi

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_default_certs()
    context.load_verify_locations(certifi.where())
    return context


class WatchedHandler(urllib.request.AbstractHTTPHandler):
    """Takes the place of urllib's two handlers. A request's timeout only limits the connecting."""

    def __init__(self, check: Check, tls: Callable[[], ssl.SSLContext]) -> None:
        super().__init__()
        self._check = check
        self._tls = tls  # It is called only for HTTPS, because certificates are slow to load.

    def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
        return self.do_request_(request)

    https_request = http_request

    def http_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self._open(http.client.HTTPConnection, request)

    def https_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self._open(partial(http.client.HTTPSConnection, context=self._tls()), request)

    def _open(
        self, kind: Callable[..., http.client.HTTPConnection], request: urllib.request.Request
    ) -> http.client.HTTPResponse:
        check = self._check

        class Response(http.client.HTTPResponse):
            def __init__(self, sock: socket.socket, *arguments: Any, **options: Any) -> None:
                super().__init__(sock, *arguments, **options)
                self.fp = io.BufferedReader(_WatchedReader(sock, self.fp, check))

        def connect(*arguments: Any, **options: Any) -> http.client.HTTPConnection:
            connection = kind(*arguments, **options)
            connection.response_class = Response
            return connection

        return self.do_open(connect, request)


class _WatchedReader(io.RawIOBase):
    def __init__(self, sock: socket.socket, file: io.IOBase, check: Check) -> None:
        self._socket = sock
        self._file = file  # The socket's own reader keeps the socket open until it is closed.
        self._check = check

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        started = time.monotonic()
        timeout = self._socket.gettimeout()
        self._socket.settimeout(CHECK_SECONDS)
        try:
            while True:
                self._check(time.monotonic() - started)
                try:
                    return self._socket.recv_into(buffer)
                except TimeoutError as error:
                    if error.errno:  # The kernel has given the connection up.
                        raise
        finally:
            self._socket.settimeout(timeout)  # A TLS handshake may follow a proxy's answer.

    def close(self) -> None:
        self._file.close()
        super().close()


def retry_after(headers: email.message.Message | Mapping[str, str]) -> float:
    """Return the seconds that the header Retry-After asks for, or 0."""
    header = headers.get("Retry-After", "").strip()
    if header.isascii() and header.isdigit():
        return float(header)
    with suppress(ValueError, OverflowError):
        return max(0, email.utils.parsedate_to_datetime(header).timestamp() - time.time())
    return 0
