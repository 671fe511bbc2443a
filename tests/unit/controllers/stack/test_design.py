"""The properties of the Stack controller's design that the import contracts cannot check."""

import ast
import re
from collections import defaultdict
from dataclasses import fields

import pytest

from controllers.api.reasons import REASONS, Reason
from controllers.api.stack import StackStatus
from controllers.stack.rules.kinds import KINDS
from tests.support.commands import ROOT

CONTROLLER = ROOT / "controllers/stack"
HEADINGS = {
    "Ready": "Ready",
    "Reconciling": "Reconciling",
    "Stalled": "Stalled",
    None: "The last attempt",
}


def files_with(pattern):
    matching = (path for path in CONTROLLER.rglob("*.py") if re.search(pattern, path.read_text()))
    return sorted(path.name for path in matching)


def is_impure(node):
    is_clock = isinstance(node, ast.Call) and ast.unparse(node) == "timestamp()"
    is_random = isinstance(node, ast.Call) and ast.unparse(node.func) == "backoff"
    return is_clock or is_random or isinstance(node, ast.AsyncFunctionDef | ast.Raise | ast.Global)


@pytest.mark.parametrize(
    "path", sorted(CONTROLLER.glob("rules/**/*.py")), ids=lambda path: path.name
)
def test_a_rule_does_not_wait_raise_or_read_the_clock(path):
    nodes = ast.walk(ast.parse(path.read_text()))
    assert [ast.unparse(node) for node in filter(is_impure, nodes)] == []


def test_no_status_is_reached_by_a_string_key():
    assert files_with(r"status(\[|\.get\()") == []


def test_one_file_writes_the_status():
    assert files_with(r'"/status"') == ["status_writer.py"]


def status_fields_changed_in(path):
    """Return the fields that the file passes to `replace` or to StackStatus itself."""
    calls = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call)]
    return {
        keyword.arg
        for call in calls
        if re.match(r"replace\([\w.]*status\b|StackStatus\(", ast.unparse(call))
        for keyword in call.keywords
    }


def test_each_field_of_the_status_has_one_module_that_changes_it():
    writers = defaultdict(list)
    for path in CONTROLLER.rglob("*.py"):
        for name in status_fields_changed_in(path):
            writers[name].append(path.parent.relative_to(CONTROLLER).as_posix())
    written = [field.name for field in fields(StackStatus) if field.name != "pod_format"]
    assert writers == {name: ["rules/status"] for name in written}


def test_no_rule_asks_which_kind_a_run_has():
    constants = "|".join(kind.name.upper().replace("-", "_") for kind in KINDS)
    names = "|".join(kind.name for kind in KINDS)
    comparison = r"(\bis|\bis not|\bin|==|!=) \(?"
    assert files_with(rf"{comparison}({constants})\b") == []
    assert files_with(rf'(type|kind\.name) {comparison}"({names})"') == []


def test_every_reason_has_a_row():
    assert list(REASONS) == list(Reason)


def test_the_troubleshooting_page_has_the_table_of_reasons():
    heading, listed = "", []
    for line in (ROOT / "docs/stacks/troubleshooting.md").read_text().splitlines():
        heading = line.removeprefix("## ") if line.startswith("## ") else heading
        if line.startswith("| `"):
            listed.append((heading, *(cell.strip() for cell in line.split("|")[1:-1])))
    assert listed == [
        (HEADINGS[row.condition], f"`{reason}`", row.meaning, row.retry.words, row.advice)
        for reason, row in REASONS.items()
    ]
