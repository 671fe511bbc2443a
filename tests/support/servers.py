"""HTTP servers on loopback that inject faults."""

import http.client
import json
import re
import threading
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def http_server(answer, tls=None):
    """Yields the URL of a server that calls answer(handler) for each request."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            with suppress(OSError, http.client.HTTPException):
                answer(self)

        do_GET = do_POST = do_PUT = do_PATCH = do_CONNECT = respond  # noqa: N815

        def log_message(self, *_):
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        server.shutdown()


def reply(handler, status, body=b"", **headers):
    handler.send_response(status)
    for name, value in ({"Content_Length": len(body)} | headers).items():
        if value is not None:
            handler.send_header(name.replace("_", "-"), str(value))
    handler.end_headers()
    handler.wfile.write(body)


class FaultyLink:
    """Stands between a manager and the real API server. It forwards all, unless told otherwise."""

    def __init__(self, cluster):
        self.requests = []
        self.watches_flow = threading.Event()
        self.watches_flow.set()
        self.blocked = None
        """Requests whose path holds this text are dropped."""
        self.drops_events = False
        self.expire_next_watch = False
        self.watch_epoch = 0
        """Watches opened before this changed stay open, and silent, for good."""
        self.closed = threading.Event()
        self._cluster = cluster

    def count(self, method, text):
        return sum(m == method and text in path for m, path in list(self.requests))

    def forward(self, handler):
        path, epoch = handler.path, self.watch_epoch
        self.requests.append((handler.command, path))
        if self.blocked and self.blocked in path:
            return
        watch = "watch=true" in path
        if watch and self.expire_next_watch:
            # The real server then gives its real 410.
            self.expire_next_watch = False
            path = re.sub(r"resourceVersion=\d+", "resourceVersion=1", path)
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        passed = ("Authorization", "Accept", "Content-Type")
        headers = {name: handler.headers[name] for name in passed if name in handler.headers}
        with closing(self._cluster.connection()) as connection:
            connection.request(handler.command, path, body, headers)
            response = connection.getresponse()
            reply(handler, response.status, Content_Length=None, Content_Type="application/json")
            while True:
                chunk = response.read1(2**20)
                if watch:
                    self.watches_flow.wait()
                    if epoch != self.watch_epoch:
                        self.closed.wait()
                        return
                if not chunk:
                    return
                if not (watch and self.drops_events) or b'"ERROR"' in chunk:
                    handler.wfile.write(chunk)


@contextmanager
def vault():
    """Stands in for a key service, which cannot run offline. Its ciphertext is the plaintext."""

    def transit(handler):
        (text,) = json.loads(handler.rfile.read(int(handler.headers["Content-Length"]))).values()
        reply(handler, 200, json.dumps({"data": {"ciphertext": text, "plaintext": text}}).encode())

    with http_server(transit) as url:
        yield "hashivault://key", url
