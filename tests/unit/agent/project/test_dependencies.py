"""When a new revision may keep the last revision's installed dependencies."""

import json

import pytest

from agent.project.project_file import Project
from tests.support.agent import write_files
from tests.support.projects import project


def package(**fields):
    return {"package.json": json.dumps({"name": "a", "main": "./bin/index.js", **fields})}


@pytest.fixture
def installs_again(tmp_path):
    def check(files, changes, runtime="any"):
        files = {"infra/Pulumi.yaml": project(runtime=runtime)["Pulumi.yaml"]} | files
        old, new = write_files(tmp_path / "old", files), tmp_path / "new"
        write_files(new, files | changes)
        fingerprints = {Project.load(root, "infra").dependency_fingerprint() for root in (old, new)}
        return len(fingerprints) == 2

    return check


@pytest.mark.parametrize(
    "files",
    [
        *(
            {"infra/requirements.txt": f"pulumi\n{line}\n"}
            for line in ("./lib", ".", "../lib", "libs/a", "-e lib", "--editable=lib", "-f wheels")
        ),
        {"infra/requirements.txt": "a-1-py3-none-any.whl"},
        {"infra/requirements.txt": "a @ file:lib"},
        {"infra/requirements.txt": "-r ../base.in", "base.in": "-r more.in", "more.in": "./lib"},
        {"infra/pyproject.toml": '[tool.uv.sources]\na = { path = "../lib" }'},
        {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["lib"]'},
        {"infra/pyproject.toml": '[build-system]\nrequires = ["hatchling"]'},
        *(
            package(dependencies={"a": where})
            for where in ("file:lib", "link:lib", "../lib", "workspace:*", "a.tgz")
        ),
        package(overrides={"a": {"b": "file:lib"}}),
        package(pnpm={"patchedDependencies": {"a": "patches/a.patch"}}),
        package(workspaces=["lib"]),
        *(package(scripts={name: "tsc"}) for name in ("preinstall", "postinstall", "prepare")),
        {"package.json": "[malformed"},
        {"infra/go.mod": "replace a => ../lib"},
        {"infra/a.csproj": ""},
        {"infra/Pulumi.yaml": project(packages={"a": "../lib"})["Pulumi.yaml"]},
    ],
    ids=str,
)
def test_an_install_that_uses_local_code_is_repeated(files, installs_again):
    assert installs_again(files, {"lib/code": "new"})


@pytest.mark.parametrize(
    "files",
    [
        {},
        {
            "infra/requirements.txt": "# See ./docs\n-i https://index.invalid/a\n-r deps/a.txt\n"
            'pulumi-aws[x]>=6.0,<7 ; python_version > "3.9" \\\n  --hash=sha256:00  # via a/b\n',
            "infra/deps/a.txt": "python-fire\nb @ git+https://git.invalid/b.git@v1",
        },
        {"infra/pyproject.toml": '[project]\ndependencies = ["pulumi"]', "infra/uv.lock": ""},
        package(
            dependencies={"@pulumi/aws": "^6.0.0", "b": "npm:@scope/b@1"},
            scripts={"build": "./build.sh"},
        ),
    ],
    ids=["nothing", "pip", "uv", "npm"],
)
def test_an_install_from_registries_is_kept_when_only_code_changes(files, installs_again):
    assert not installs_again(files, {"infra/code": "new"})


@pytest.mark.parametrize("name", ["infra/package-lock.json", ".npmrc", "infra/.yarnrc.yml"])
def test_a_lock_file_or_a_package_managers_settings_count(name, installs_again):
    assert installs_again(package(), {name: "new"})


def test_a_yaml_program_ignores_the_other_code_in_its_repository(installs_again):
    assert not installs_again({"go.mod": ""}, {"main.go": "new"}, runtime="yaml")
