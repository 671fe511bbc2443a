"""The chart's alert rules, in a real Prometheus."""

import time

from tests.support.commands import ROOT
from tests.support.install import rendered
from tests.support.prometheus import Prometheus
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
        'flumi_stack_drifted_resources{namespace="team",name="a"}': int("FlumiStackDrifted" in bad),
    }


def test_each_alert_starts_when_its_metric_turns_bad(cleanup, tmp_path):
    manual, broken = (ROOT / "docs/operating/manager.md").read_text(), set()
    assert all(f"`{series.partition('{')[0]}`" in manual for series in samples())

    def export(handler):
        lines = (f"{series} {value}\n" for series, value in samples(broken).items())
        reply(handler, 200, "".join(lines).encode())

    objects = rendered({"alerts": {"enabled": True}, "serviceMonitor": {"enabled": True}})
    rules, monitor = (
        objects[kind, "flumi"]["spec"] for kind in ("PrometheusRule", "ServiceMonitor")
    )
    assert monitor["selector"]["matchLabels"] == objects["Service", "flumi"]["metadata"]["labels"]
    target = cleanup.enter_context(http_server(export)).removeprefix("http://")
    prometheus = Prometheus(
        tmp_path, cleanup, target, rules, monitor["endpoints"][0]["honorLabels"]
    )

    def alerts():
        found = prometheus.ask("alerts")
        return found and {
            a["labels"]["alertname"]: a["annotations"]["summary"] for a in found["alerts"]
        }

    eventually(lambda: "FlumiHasNoLeader" in (alerts() or ()))  # Nothing is scraped yet.
    eventually(lambda: alerts() == {})
    for rule in rules["groups"][0]["rules"]:
        broken.add(rule["alert"])
        eventually(lambda: alerts().keys() == broken)
    assert alerts()["FlumiStackFailing"] == "Stack team/a is failing."
