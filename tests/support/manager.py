"""A real `flumi manager` process, and HTTP requests to it."""

import hashlib
import http.client
import json
import os
import signal
from contextlib import closing
from typing import ClassVar, NamedTuple
from urllib.parse import urlsplit

from prometheus_client.parser import text_string_to_metric_families

from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from tests.support.cluster import unique
from tests.support.commands import FLUMI


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def digest(self):
        return f"sha256:{hashlib.sha256(self.body).hexdigest()}"


def request(url, method="GET", **headers):
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection(parts.netloc, timeout=30)) as connection:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, parts.path, headers=named)
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())


class Manager:
    watched: ClassVar[list] = []
    """The managers whose logs are checked after each test. See log_checks.py."""

    def __init__(
        self,
        sandbox,
        cleanup,
        *flags,
        kubeconfig=None,
        env=None,
        wrapper=(),
        program=(FLUMI, "manager"),
        base=("--controllers=program",),
        port=None,
    ):
        """The addresses in `base` are replaced by loopback ones."""
        self.port, probes, metrics = (reserve_port(cleanup) for _ in range(3))
        self.port = port or self.port
        self.url = f"http://127.0.0.1:{self.port}"
        self.probes = f"http://127.0.0.1:{probes}"
        self.metrics_address = f"127.0.0.1:{metrics}"
        command = [
            *wrapper,
            *program,
            *base,
            f"--kubeconfig={kubeconfig or sandbox.variables['KUBECONFIG']}",
            f"--program-fs-addr=127.0.0.1:{self.port}",
            f"--health-probe-bind-address=127.0.0.1:{probes}",
            f"--metrics-bind-address={self.metrics_address}",
            *flags,
        ]
        log = sandbox.logs / f"{unique('manager')}.log"
        self.process = Process("manager", command, log, env=sandbox.environment | (env or {}))
        self._final_log, self._checked_length = None, 0
        cleanup.callback(self._end)
        self.watched.append(self)

    def _end(self):
        self.process.kill()
        self._final_log = self.log_text()  # The sandbox may remove the file before it is checked.

    @property
    def has_ended(self):
        return self._final_log is not None

    def log_text(self):
        return self._final_log if self.has_ended else self.process.log.read_text()

    def new_tracebacks(self):
        """Return the log entries since the last call that hold a traceback or are not JSON."""
        complete, _, _ = self.log_text()[self._checked_length :].rpartition("\n")
        self._checked_length += len(complete)
        lines = filter(None, complete.split("\n"))
        return [line for line in lines if "Traceback" in line or not line.startswith("{")]

    def probe(self, path):
        try:
            return request(self.probes + path).status
        except OSError:
            return None

    def ready(self):
        self.process.wait_until(lambda: self.probe("/readyz") == 200)
        return self

    def get(self, path, method="GET", **headers):
        return request(f"{self.url}/{path}", method, **headers)

    def metric(self, name, /, **labels):
        text = request(f"http://{self.metrics_address}/metrics").text
        lines = "\n".join(line for line in text.split("\n") if line.startswith(name))
        samples = [s for f in text_string_to_metric_families(lines) for s in f.samples]
        named = [sample for sample in samples if sample.name == name]
        assert named, f"there is no metric {name}"
        return sum(s.value for s in named if labels.items() <= s.labels.items())

    def is_leader(self):
        return self.metric("leader_election_master_status") == 1

    def logged(self, text):
        """The log entries that hold that text. Every line must be JSON."""
        lines = self.log_text().split("\n")[:-1]
        entries = [json.loads(line) for line in lines]
        return [entry for entry in entries if any(text in str(v) for v in entry.values())]

    def destroyed_stacks(self):
        """The names of the Stacks whose destroys have succeeded, in that order."""
        records = (entry["record"] for entry in self.logged("run ended"))
        return [r["stack"] for r in records if (r["type"], r["state"]) == ("destroy", "succeeded")]

    def signal(self, signum):
        os.kill(self.process.pid, signum)

    def stop(self):
        self.signal(signal.SIGTERM)
        assert self.process.wait(30) == 0, self.process.log.read_text()
