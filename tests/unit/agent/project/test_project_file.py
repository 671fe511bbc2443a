import pytest

from agent.errors import InvalidInput
from agent.project import project_file
from agent.project.project_file import Project, write_empty_project
from fileserver import render
from tests.support.agent import write_files
from tests.support.projects import project


@pytest.mark.parametrize("main", ["sub", "sub/", "sub/Main.yaml"])
@pytest.mark.parametrize(
    ("resources", "empty"),
    [
        ("{a: {type: b}}", False),
        ("{}", True),
        ("{a: {type: 'pulumi:providers:aws'}, b: {type: c, get: {id: d}}}", True),
        ("{a: {type: 'pulumi:providers:aws'}, b: {type: c}}", False),
    ],
)
def test_a_program_is_looked_for_where_main_points(main, resources, empty, tmp_path):
    project = f"name: a\nruntime: yaml\nmain: {main}"
    write_files(tmp_path, {"Pulumi.yaml": project, "sub/Main.yaml": f"resources: {resources}"})
    assert Project.load(tmp_path).is_empty() == empty


@pytest.mark.parametrize(
    ("setting", "folder"),
    [
        ("stackConfigDir: a", "a"),
        ("config: a", "a"),
        ("config: {a: b}", ""),
        ("config:\nstackConfigDir: a", "a"),
        ("config: null", ""),
    ],
)
def test_the_stack_file_is_where_pulumi_looks_for_it(setting, folder, tmp_path):
    write_files(tmp_path, {"Pulumi.yaml": f"name: a\nruntime: yaml\n{setting}"})
    assert Project.load(tmp_path).stack_file("dev") == tmp_path / folder / "Pulumi.dev.yaml"


def test_an_included_requirements_file_counts_as_a_dependency(tmp_path):
    write_files(tmp_path, project(runtime="python") | {"requirements.txt": "-r deps/base.txt\n"})
    write_files(tmp_path, {"deps/base.txt": "a==1"})
    before = Project.load(tmp_path).dependency_fingerprint()
    write_files(tmp_path, {"deps/base.txt": "a==2\n-r ../requirements.txt"})
    assert Project.load(tmp_path).dependency_fingerprint() != before


@pytest.mark.parametrize(
    ("files", "folder", "problem"),
    [
        ({"a": ""}, "", "no Pulumi.yaml"),
        ({"infra/Pulumi.yaml": ""}, "", "there is one in 'infra'"),
        (project(), "..", "outside the artifact"),
        ({"Pulumi.yaml": "name: a\n  b: ["}, "", "malformed at line 2"),
    ],
)
def test_a_missing_or_malformed_project_is_refused(tmp_path, files, folder, problem):
    with pytest.raises(InvalidInput, match=problem):
        Project.load(write_files(tmp_path, files), folder)


def test_an_empty_project_needs_a_valid_name(tmp_path):
    with pytest.raises(InvalidInput, match="a project's name must be"):
        write_empty_project(tmp_path, "a: b", "yaml")


def test_the_renderer_and_the_agent_accept_the_same_project_names():
    """The pattern is written twice, because neither package may import the other."""
    assert render._PROJECT_NAME == project_file._PROJECT_NAME


@pytest.mark.parametrize(
    ("options", "more", "empty"),
    [
        ("{merge: false}", "resources: {a: {type: b}}", True),
        ("{merge: true}", "resorces: {a: {type: b}}", True),
        ("{merge: true}", "resources: {a: {type: b}}", False),
        ("{compiler: cue export}", "", False),
    ],
)
def test_only_a_compiler_hides_that_a_yaml_program_is_empty(options, more, empty, tmp_path):
    settings = f"name: a\nruntime: {{name: yaml, options: {options}}}"
    write_files(tmp_path, {"Pulumi.yaml": settings, "more.yml": more})
    assert Project.load(tmp_path).is_empty() == empty
