"""The chart's dashboard, with a real Prometheus that scrapes a real manager."""

import json

from tests.support.install import rendered
from tests.support.prometheus import Prometheus
from tests.support.waiting import eventually


def test_every_panel_has_data(stacks, cleanup, tmp_path):
    config_map = rendered({"dashboard": {"enabled": True}})["ConfigMap", "flumi-dashboard"]
    assert config_map["metadata"]["labels"]["grafana_dashboard"] == "1"
    dashboard = json.loads(config_map["data"]["flumi.json"])
    prometheus = Prometheus(tmp_path, cleanup, stacks.namespace.manager.metrics_address)

    drifting = stacks.create(program := stacks.program())
    stacks.plan(stacks.create(stacks.program(), approval="Always"))
    stacks.reason(stacks.create(stacks.program(), timeout="soon"), "SpecInvalid")
    stacks.ready(drifting)
    (stacks.folder / program).unlink()
    stacks.flumi("drift", drifting, status=2)

    def values(query):
        query = query.replace("$job", "flumi").replace("$__rate_interval", "5m")
        found = prometheus.ask("query", query=query) or {"result": []}
        return {
            str(series["metric"].get("state")): series["value"][1] for series in found["result"]
        }

    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    eventually(lambda: all(map(values, queries)))
    states = {"Ready": "1", "AwaitingApproval": "1", "Stalled": "1"}
    states |= dict.fromkeys(("Reconciling", "Suspended", "AwaitingWindow", "Rejected"), "0")
    eventually(lambda: values(queries[0]) == states)
    metric = dashboard["templating"]["list"][1]["query"].removeprefix("label_values(").split(",")[0]
    assert values(metric)
