"""The hash of a project's paths changes with the files that it depends on, and only with those."""

import pytest

from agent.project.path_filter import hash_paths
from agent.project.project_file import Project
from tests.support.agent import write_files
from tests.support.projects import project

FILES = {
    "infra/app/Pulumi.yaml": project()["Pulumi.yaml"],
    "infra/app/README.md": "",
    "infra/app2/main": "",
    "lib/a.py": "",
    "lib/a.md": "",
    "docs/index": "",
}


@pytest.fixture
def root(tmp_path):
    return write_files(tmp_path / "source", FILES)


def digest(root, *patterns, folder="infra/app"):
    return hash_paths(Project.load(root, folder), patterns).digest


@pytest.mark.parametrize(
    ("patterns", "written", "counts"),
    [
        ([], "infra/app/new", True),
        ([], "infra/app2/main", False),
        ([], "lib/a.py", False),
        (["lib"], "lib/deep/new.py", True),
        (["/lib/"], "docs/lib/a", False),
        (["lib/*.py"], "lib/a.py", True),
        (["lib/*.py"], "lib/a.md", False),
        (["lib", "!*.md"], "infra/app/README.md", False),
        (["!*.md", "lib"], "lib/a.md", True),
        (["**"], ".git/HEAD", False),
    ],
)
def test_only_a_selected_file_changes_the_hash(root, patterns, written, counts):
    before = digest(root, *patterns)
    write_files(root, {written: "changed"})
    assert (digest(root, *patterns) != before) == counts


@pytest.mark.parametrize(
    "change",
    [
        lambda file: file.unlink(),
        lambda file: file.chmod(0o755),
        lambda file: file.rename(file.with_name("other")),
    ],
    ids=["removed", "made executable", "renamed"],
)
def test_more_than_the_content_counts(root, change):
    before = digest(root)
    change(root / "infra/app/README.md")
    assert digest(root) != before


@pytest.mark.parametrize("files", [project(name="other"), {"Pulumi.dev.yaml": "config: {}"}])
def test_the_settings_cannot_be_left_out(root, files):
    before = digest(root, "!**")
    write_files(root / "infra/app", files)
    assert digest(root, "!**") != before


@pytest.mark.parametrize(
    "settings",
    [
        {"main": "../../lib"},
        {"main": "../../lib/a.py"},
        {"stackConfigDir": "../../lib"},
        {"packages": {"c": "../../lib"}},
        {"packages": {"c": "../../lib@0.1.0"}},
        {"packages": {"c": {"source": "../../lib@v1", "parameters": []}}},
        {"runtime": {"name": "go", "options": {"binary": "../../lib/a.md"}}},
        {"variables": {"a": {"fn::readFile": "${pulumi.cwd}/../../lib/a.md"}}},
        {"variables": {"a": {"fn::readFile": "../../lib/${name}.md"}}},
        {"plugins": {"providers": [{"name": "p", "path": "../../lib"}]}},
    ],
)
def test_a_folder_that_the_project_file_names_counts(root, settings):
    write_files(root / "infra/app", project(**settings))
    before = digest(root)
    write_files(root, {"lib/a.md": "changed"})
    assert digest(root) != before


def test_a_package_of_a_local_package_counts(root):
    write_files(root / "infra/app", project(packages={"c": "../../lib@0.1.0"}))
    write_files(root, {"lib/PulumiPlugin.yaml": "packages: {d: ../docs@1.0.0, c: ../lib}"})
    before = digest(root)
    write_files(root, {"infra/app2/main": "changed"})
    assert digest(root) == before
    write_files(root, {"docs/index": "changed"})
    assert digest(root) != before


def test_links_are_followed_through_other_links(root):
    (root / "infra/app/shared").symlink_to("../../lib")
    (root / "lib/text").symlink_to("../docs/index")
    (root / "lib/up").symlink_to("../infra/app")
    before = digest(root)
    write_files(root, {"docs/index": "changed"})
    assert digest(root) != before


def test_a_wildcard_reaches_through_a_link(root):
    (root / "lib/linked").symlink_to("../vendor")
    before = digest(write_files(root, {"vendor/src/x.py": ""}), "/lib/**/*.py")
    write_files(root, {"vendor/src/x.py": "changed"})
    assert digest(root, "/lib/**/*.py") != before


def test_a_project_folder_that_is_a_link_counts_as_its_target(root):
    (root / "current").symlink_to("infra/app")
    before = digest(root, folder="current")
    write_files(root, {"infra/app/README.md": "changed"})
    assert digest(root, folder="current") != before


@pytest.mark.parametrize("pattern", ["libs", "# lib", "lib\\"])
def test_a_pattern_that_matches_nothing_gives_no_hash(root, pattern):
    assert hash_paths(Project.load(root, "infra/app"), ["lib", pattern]) == ("", (pattern,), ())
