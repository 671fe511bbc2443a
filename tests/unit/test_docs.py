"""The manifests in the docs and the examples are valid, and the docs' links lead somewhere."""

import json
import re

import pytest
import yaml

from manifests.markdown import anchor
from tests.support.commands import ROOT, run
from tests.support.in_process import invoke
from tests.support.pages import FENCE, PAGES, blocks_of

CHART_VALUES = yaml.safe_load((ROOT / "manifests/chart/values.yaml").read_text()).keys()
KUSTOMIZE_KEYS = {"namespace", "resources", "images", "patches"}
SOURCES = {"programRef", "fluxSource", "projectRepo"}


def name_of(path):
    return str(path.relative_to(ROOT))


def completed(document):
    """Return a whole object for a document, or None for chart values and kustomizations.

    Anything else counts as a part of a Stack, so that a misspelt key cannot escape the check.
    """
    if "kind" in document:
        return document
    if document.keys() <= CHART_VALUES or document.keys() <= KUSTOMIZE_KEYS:
        return None
    part = document if document.keys() & {"spec", "metadata"} else {"spec": document}
    spec = {"stack": "dev"} | part.get("spec", {})
    if not spec.keys() & SOURCES:
        spec["programRef"] = {"name": "site"}
    head = {"apiVersion": "pulumi.com/v1", "kind": "Stack", "metadata": {"name": "site"}}
    return head | part | {"spec": spec}


def manifests_in(page):
    """Yield the objects in a page's YAML blocks, and in the YAML files that its commands write."""
    for block in blocks_of(page):
        written = re.findall(r"(?ms)\.yaml <<'EOF'\n(.*?)^EOF$", block.text)
        for text in [block.text] if block.language == "yaml" else written:
            yield from filter(None, map(completed, filter(None, yaml.safe_load_all(text))))


def lint(text, status=0):
    """Return the errors and warnings."""
    result = invoke("lint", "-", "-o", "json", input=text, status=status)
    return [found["message"] for found in json.loads(result.stdout)]


def lint_page(page, status=0):
    return lint(yaml.safe_dump_all(manifests_in(page)), status)


def broken_links(path):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", path.read_text()))
    links = re.findall(r"\]\((?!https?://)([^)\s]+)\)", prose)
    return [link for link in links if not resolves(path, link)]


def resolves(path, link):
    name, _, fragment = link.partition("#")
    target = path.parent / name if name else path
    if not (target.exists() and fragment):
        return target.exists()
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", target.read_text()))
    return fragment in map(anchor, headings)


@pytest.mark.parametrize("path", PAGES, ids=name_of)
def test_the_manifests_in_a_page_have_no_errors_or_warnings(path):
    assert lint_page(path.read_text()) == []


@pytest.mark.parametrize(
    "block",
    [
        "```yaml\nrefesh: true\n```",
        "```yaml\nspec: {refesh: true}\n```",
        "1. In a list:\n\n   ```yaml\n   spec:\n     refesh: true\n   ```",
        "```yaml\nmetadata: {name: a}\nspec: {refesh: true}\n```",
        "```sh\ncat > a.yaml <<'EOF'\nspec: {refesh: true}\nEOF\n```",
    ],
)
def test_a_misspelt_key_in_a_fragment_is_found(block):
    (message,) = lint_page(block, status=1)
    assert 'did you mean "refresh"' in message


def test_the_tutorials_files_are_among_the_manifests():
    found = manifests_in((ROOT / "docs/tutorial.md").read_text())
    assert [each["kind"] for each in found] == ["Program", "Stack"]


def test_the_example_files_have_no_errors_or_warnings():
    assert invoke("lint", ROOT / "examples").stdout == ""


@pytest.mark.parametrize("environment", ["staging", "production"])
def test_a_built_overlay_has_no_errors_or_warnings(environment):
    overlay = ROOT / "examples/platform/overlays" / environment
    assert lint(run("kubectl", "kustomize", overlay).stdout) == []


@pytest.mark.parametrize("path", PAGES, ids=name_of)
def test_the_links_in_a_page_resolve(path):
    assert broken_links(path) == []


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# The `a.b` key\n```sh\n# Comment\n```\n"
        "[1](#the-ab-key) [2](a.md) [3](b.md) [`4`](a.md#other) [5](#comment)"
    )
    assert broken_links(page) == ["b.md", "a.md#other", "#comment"]


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text()
    pages = {str(path.relative_to(ROOT / "docs")) for path in ROOT.glob("docs/**/*.md")}
    assert {page for page in pages if f"]({page})" not in index} == {"README.md"}
