"""The names of changed files tell, with a project's own paths, whether its digest may change."""

import os
import random

import pytest

from agent.project.path_filter import hash_paths
from agent.project.patterns import selects_any
from agent.project.project_file import Project
from tests.support.agent import write_files
from tests.support.projects import project

FOLDERS = ("app", "app/sub", "app2", "lib", "lib/deep", "docs", "vendor/src")
NAMES = [f"{folder}/{name}" for folder in FOLDERS for name in ("a.py", "b.md")]
NEW_NAMES = ["app/Pulumi.dev.yaml", "docs/Pulumi.dev.yaml", "lib/new.md", "later/a.py", "top.md"]
PATTERNS = ["lib", "/docs/", "*.py", "lib/**/*.py", "lib/*/src/a.py", "deep/", "**", "*/s*/a.py"]
NEGATIONS = ["!*.md", "!/docs", "!app/sub", "!*.yaml", "!/lib/*.py", "!**", "!/vendor/src/"]
LINKS = {
    "app/shared": "../lib",
    "app/text": "../docs/b.md",
    "app/near": "b.md",
    "app/soon": "../later",
    "lib/linked": "../vendor",
    "docs/code": "../app2/a.py",
    "vendor/soon": "../later",
}
SETTINGS = [{}, {"main": "../lib"}, {"stackConfigDir": "../docs"}, {"packages": {"c": "../later"}}]


def source(root, links=None, **settings):
    write_files(root, dict.fromkeys(NAMES, ""))
    write_files(root / "app", project(**settings))
    for name, target in (links or {}).items():
        (root / name).symlink_to(target)
    return root


def hashed(root, *patterns, folder="app"):
    return hash_paths(Project.load(root, folder), patterns)


@pytest.mark.parametrize(
    ("settings", "links", "expected"),
    [
        ({}, {}, ["app"]),
        ({"main": "sub", "stackConfigDir": "../docs"}, {}, ["app", "docs"]),
        ({"packages": {"c": "../later", "d": "../../outside"}}, {}, ["app", "later"]),
        ({"main": ".."}, {}, ["."]),
        ({}, {"app/shared": "../lib", "docs/code": "../app2/a.py"}, ["app", "lib"]),
        ({}, {"app/one": "../two", "two": "docs/b.md"}, ["app", "docs/b.md", "two"]),
        ({}, {"current": "app"}, ["app", "current"]),
    ],
)
def test_the_own_paths(tmp_path, settings, links, expected):
    assert list(hashed(source(tmp_path, links, **settings)).own_paths) == expected


@pytest.mark.parametrize(
    "targets", [[f"p{number}" for number in range(50)], ["x" * 251], ["line\nbreak"]]
)
def test_paths_that_cannot_be_listed_are_in_doubt(tmp_path, targets):
    links = {f"app/link{number}": f"../{target}" for number, target in enumerate(targets)}
    found = hashed(source(tmp_path, links))
    assert found.digest
    assert found.own_paths == ()


def test_a_negation_that_reaches_into_a_links_target_is_a_doubt(tmp_path):
    root = source(tmp_path, {"app/shared": "../lib"})
    assert hashed(root, "!*.md").own_paths == ()
    assert hashed(root, "!/app/*.md").own_paths == ("app", "lib")


def test_a_folder_that_a_pattern_may_later_reach_through_a_link_is_listed(tmp_path):
    root = source(tmp_path, {"vendor/soon": "../later"})
    assert hashed(root, "vendor/*/a.py").own_paths == ("app", "later")


@pytest.mark.parametrize(
    ("name", "patterns", "expected"),
    [
        ("infra/app/a.py", [], True),
        ("infra/app2/a.py", [], False),
        ("infra", ["!**"], True),
        ("infra/app/b.md", ["!*.md"], False),
        ("infra/app/Pulumi.dev.yaml", ["!**"], True),
        ("other/Pulumi.yaml", [], False),
        ("lib/b.md", ["lib", "!*.md"], False),
        ("lib/b.md", ["!*.md", "lib"], True),
        ("other", ["*a*b*c*d*e"], True),
        ("a" * 250, ["*a*a*a*b"], True),
    ],
)
def test_which_names_count(name, patterns, expected):
    assert selects_any([name], ["infra/app"], patterns) == expected


def test_without_own_paths_every_name_counts():
    assert selects_any(["other"], [], [])


def test_a_large_pull_request_is_still_matched():
    names = [f"services/web/src/parts/component-{number}.tsx" for number in range(3000)]
    assert not selects_any(names, ["infra"], ["/lib", "shared/**/*.py", "!*.md"])


@pytest.mark.parametrize("seed", range(int(os.environ.get("FLUMI_PATH_CASES", "40"))))
def test_no_change_of_the_digest_is_missed(tmp_path, seed):
    chance = random.Random(seed)
    links = dict(chance.sample(sorted(LINKS.items()), chance.randint(0, 3)))
    root = source(tmp_path, links, **chance.choice(SETTINGS))
    patterns = chance.sample(PATTERNS + NEGATIONS, chance.randint(0, 3))
    before = hashed(root, *patterns)
    for name in NAMES + NEW_NAMES:
        write_files(root, {name: "changed"})
        has_changed = hashed(root, *patterns).digest != before.digest
        is_selected = selects_any([name], before.own_paths, patterns)
        assert is_selected or not has_changed, (name, patterns, links)
        if name in NAMES:
            assert is_selected == has_changed or not before.own_paths, (name, patterns, links)
            write_files(root, {name: ""})
        else:
            (root / name).unlink()
