"""Builds the chart's Grafana dashboard."""

from typing import NamedTuple

from kube.objects import Json

_JOB = 'job="$job"'
_RUNS = "flumi_stack_run_duration_seconds"
_PER_STACK = "{{namespace}}/{{name}}"
_SOURCE = {"type": "prometheus", "uid": "${datasource}"}
_WIDTH = 12
_HEIGHT = 8


class _Panel(NamedTuple):
    title: str
    query: str
    legend: str
    unit: str = "short"


def _each_stack(metric: str) -> str:
    return f"max by (namespace, name) ({metric}{{{_JOB}}}) > 0"


def _rate(by: str, metric: str) -> str:
    return f"sum by ({by}) (rate({metric}{{{_JOB}}}[$__rate_interval]))"


_PANELS = (
    _Panel("Stacks by state", f"max by (state) (flumi_stacks{{{_JOB}}})", "{{state}}"),
    _Panel("Failing Stacks", _each_stack("stacks_failing"), _PER_STACK),
    _Panel(
        "Plans that wait for approval", _each_stack("flumi_stack_awaiting_approval"), _PER_STACK
    ),
    _Panel("Drifted resources", _each_stack("flumi_stack_drifted_resources"), _PER_STACK),
    _Panel("Runs a minute", f"60 * {_rate('type, state', f'{_RUNS}_count')}", "{{type}} {{state}}"),
    _Panel(
        "Run time, 90th percentile",
        f"histogram_quantile(0.9, {_rate('type, le', f'{_RUNS}_bucket')})",
        "{{type}}",
        "s",
    ),
    _Panel("Workspace pods", f"max by (state) (flumi_workspaces{{{_JOB}}})", "{{state}}"),
    _Panel("Downloads", _rate("code", "flumi_fileserver_requests_total"), "HTTP {{code}}", "reqps"),
)


def dashboard() -> Json:
    jobs = {"datasource": _SOURCE, "query": "label_values(programs_active, job)", "refresh": 2}
    variables = [
        {"name": "datasource", "type": "datasource", "query": "prometheus"},
        {"name": "job", "type": "query", **jobs},
    ]
    return {
        "title": "flumi",
        "schemaVersion": 39,
        "refresh": "1m",
        "time": {"from": "now-6h", "to": "now"},
        "templating": {"list": variables},
        "panels": [_as_json(number, panel) for number, panel in enumerate(_PANELS)],
    }


def _as_json(number: int, panel: _Panel) -> Json:
    row, column = divmod(number, 2)
    return {
        "id": number + 1,
        "type": "timeseries",
        "title": panel.title,
        "datasource": _SOURCE,
        "gridPos": {"x": column * _WIDTH, "y": row * _HEIGHT, "w": _WIDTH, "h": _HEIGHT},
        "fieldConfig": {"defaults": {"unit": panel.unit, "min": 0}, "overrides": []},
        "targets": [{"refId": "A", "expr": panel.query, "legendFormat": panel.legend}],
    }
