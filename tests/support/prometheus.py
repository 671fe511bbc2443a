"""A real Prometheus on loopback."""

import json
import urllib.parse
import urllib.request

from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from flumi.sandbox.tools import ensure_programs


class Prometheus:
    """It scrapes one target, as the chart's ServiceMonitor has it done."""

    def __init__(self, folder, cleanup, target, rules=None, honor_labels=True):
        static = {"targets": [target], "labels": {"namespace": "flumi-system"}}
        job = {"job_name": "flumi", "static_configs": [static], "honor_labels": honor_labels}
        config = {
            "global": {"scrape_interval": "200ms", "evaluation_interval": "200ms"},
            "rule_files": ["rules.json"],
            "scrape_configs": [job],
        }
        (folder / "rules.json").write_text(json.dumps(rules or {}))
        (folder / "prometheus.yml").write_text(json.dumps(config))
        self._address = f"127.0.0.1:{reserve_port(cleanup)}"
        program = ensure_programs(["prometheus==2.34.0"], ["prometheus"], print) / "prometheus"
        command = [program, f"--web.listen-address={self._address}"]
        self._process = Process("prometheus", command, folder / "log", cwd=folder)
        cleanup.callback(self._process.kill)

    def ask(self, route, **parameters):
        """Return None until Prometheus answers, and for a query that it cannot parse."""
        self._process.check_running()
        url = f"http://{self._address}/api/v1/{route}?{urllib.parse.urlencode(parameters)}"
        try:
            with urllib.request.urlopen(url) as answer:
                return json.load(answer)["data"]
        except OSError:
            return None
