"""Which programs a project needs."""

import pytest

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
