"""The chart's alert rules, in a real Prometheus."""

import json
import time
import urllib.request

from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from flumi.sandbox.tools import ensure_programs
from tests.support.commands import ROOT
from tests.support.install import rendered
from tests.support.servers import http_server, reply
from tests.support.waiting import eventually


def samples(bad=()):
    """With the metric behind each of those alerts turned bad."""
    clock = time.monotonic()
    return {
        "leader_election_master_status{}": int("FlumiHasNoLeader" not in bad),
        'flumi_fileserver_requests_total{code="404"}': clock,
        'flumi_fileserver_requests_total{code="503"}': clock * ("FlumiDownloadsFail" in bad),
        'controller_runtime_reconcile_errors_total{controller="c"}': (
            clock * ("FlumiReconcilesFail" in bad)
        ),
        'stacks_failing{namespace="team",name="a"}': int("FlumiStackFailing" in bad),
        'stacks_reconciling{namespace="team",name="a"}': int("FlumiStackStuck" in bad),
    }


def test_each_alert_starts_when_its_metric_turns_bad(cleanup, tmp_path):
    manual, broken = (ROOT / "docs/manager.md").read_text(), set()
    assert all(f"`{series.partition('{')[0]}`" in manual for series in samples())

    def export(handler):
        lines = (f"{series} {value}\n" for series, value in samples(broken).items())
        reply(handler, 200, "".join(lines).encode())

    objects = rendered({"alerts": {"enabled": True}, "serviceMonitor": {"enabled": True}})
    rules, monitor = (
        objects[kind, "flumi"]["spec"] for kind in ("PrometheusRule", "ServiceMonitor")
    )
    assert monitor["selector"]["matchLabels"] == objects["Service", "flumi"]["metadata"]["labels"]
    target = {"targets": [cleanup.enter_context(http_server(export)).removeprefix("http://")]}
    job = {
        "job_name": "flumi",
        "static_configs": [target | {"labels": {"namespace": "flumi-system"}}],
    }
    config = {
        "global": {"scrape_interval": "200ms", "evaluation_interval": "200ms"},
        "rule_files": ["rules.json"],
        "scrape_configs": [job | {"honor_labels": monitor["endpoints"][0]["honorLabels"]}],
    }
    (tmp_path / "rules.json").write_text(json.dumps(rules))
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{reserve_port(cleanup)}"
    program = ensure_programs(["prometheus==2.34.0"], ["prometheus"], print) / "prometheus"
    command = [program, f"--web.listen-address={address}"]
    prometheus = Process("prometheus", command, tmp_path / "log", cwd=tmp_path)
    cleanup.callback(prometheus.kill)

    def alerts():
        prometheus.check_running()
        try:
            with urllib.request.urlopen(f"http://{address}/api/v1/alerts") as answer:
                found = json.load(answer)["data"]["alerts"]
        except OSError:
            return None
        return {alert["labels"]["alertname"]: alert["annotations"]["summary"] for alert in found}

    eventually(lambda: "FlumiHasNoLeader" in (alerts() or ()))  # Nothing is scraped yet.
    eventually(lambda: alerts() == {})
    for rule in rules["groups"][0]["rules"]:
        broken.add(rule["alert"])
        eventually(lambda: alerts().keys() == broken)
    assert alerts()["FlumiStackFailing"] == "Stack team/a is failing."
