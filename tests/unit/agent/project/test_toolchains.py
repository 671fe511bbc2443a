"""Which programs a project needs."""

from types import SimpleNamespace

import pytest

from agent import errors
from agent.engine.missing_runtimes import blame_toolchain
from agent.project.project_file import Project
from agent.project.toolchains import missing_programs, toolchain_of
from tests.support.agent import write_files, write_program
from tests.support.projects import project


def project_in(root, name, others=(), **options):
    write_files(root / "app", project(runtime={"name": name, "options": options}))
    return Project.load(write_files(root, dict.fromkeys(others, "")), "app")


@pytest.mark.parametrize(
    ("runtime", "files", "options", "toolchain"),
    [
        ("nodejs", ["uv.lock"], {}, "nodejs"),
        ("python", ["app/requirements.txt"], {}, "python"),
        ("python", [], {"toolchain": "poetry"}, "poetry"),
        ("python", ["uv.lock"], {}, "uv"),
        ("python", ["uv.lock", "app/poetry.lock"], {}, "poetry"),
        ("python", ["app/uv.lock"], {"toolchain": "pip"}, "python"),
    ],
)
def test_an_option_or_the_nearest_lock_file_decides(tmp_path, runtime, files, options, toolchain):
    assert toolchain_of(project_in(tmp_path, runtime, files, **options)) == toolchain


@pytest.mark.parametrize(
    ("installed", "options", "missing"),
    [
        ([], {}, ["pulumi-language-go", "go"]),
        (["pulumi-language-go"], {}, ["go"]),
        (["pulumi-language-go"], {"binary": "built"}, []),
        (["pulumi-language-go", "go"], {}, []),
    ],
)
def test_the_language_host_and_the_program_are_looked_for(tmp_path, installed, options, missing):
    for name in ("pulumi", *installed):
        write_program(tmp_path / "bin" / name, "")
    subject = project_in(tmp_path, "go", **options)
    assert missing_programs(subject, {"PATH": str(tmp_path / "bin")}) == missing


def blamed(folder, runtime, message):
    """Only `go` is installed."""
    write_program(folder / "bin/go", "")
    env = {"PATH": str(folder / "bin")}
    workspace = SimpleNamespace(project=project_in(folder, runtime), env=env)
    return blame_toolchain(errors.PulumiFailed(message), workspace)


@pytest.mark.parametrize(
    ("runtime", "message", "further_toolchain"),
    [
        ("hcl", "no language plugin 'pulumi-language-hcl' found in the workspace", ""),
        ("nodejs", "could not find npm on the $PATH", ""),
        ("java", "unable to find program: mvn", ""),
        ("yaml", "no language plugin 'pulumi-language-go' found in the workspace", "go"),
        ("python", "Could not find `uv` executable.", "uv"),
        ("yaml", 'exec: "node": executable file not found in $PATH', "nodejs"),
    ],
)
def test_a_missing_program_is_named_with_pulumis_words(
    tmp_path, runtime, message, further_toolchain
):
    error = blamed(tmp_path, runtime, message)
    assert (type(error), error.toolchain) == (errors.RuntimeMissing, further_toolchain)
    assert str(error).endswith(message)


@pytest.mark.parametrize("runtime", ["java", "hcl", "yaml"])
@pytest.mark.parametrize(
    "message",
    [
        "bucket not found",
        'node "worker" not found',
        "could not find the binary in main.go",
        "go: the program's module was not found",
    ],
)
def test_any_other_error_stays_as_it_is(tmp_path, runtime, message):
    assert type(blamed(tmp_path, runtime, message)) is errors.PulumiFailed
