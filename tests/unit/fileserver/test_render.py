import gzip
import hashlib
import io
import json
import os
import random
import sys
import tarfile

import pytest
import yaml

from fileserver.errors import InvalidProgram
from fileserver.render import render
from tests.support.commands import ROOT, run
from tests.support.tarballs import files_in

GOLDEN = ROOT / "tests" / "golden"
MANIFEST = yaml.safe_load((GOLDEN / "program.yaml").read_text())
BODY = {key: MANIFEST[key] for key in ("program", "files")}


def with_resource(**resource):
    return {"program": {"resources": {"web": {"type": "a:b:C", **resource}}}}


def refusal(body, name="demo"):
    with pytest.raises(InvalidProgram) as caught:
        render(name, body)
    return caught.value


def test_the_format_is_pinned():
    """A change here gives every Program a new revision, and so runs every stack."""
    artifact = render("golden", BODY)
    assert files_in(artifact.tarball)["Pulumi.yaml"] == (GOLDEN / "Pulumi.yaml").read_bytes()
    pinned = "5310104cb08fea31cc5d4e82215df4a8e1652fdca22df4925162b19e7865e8b8"
    assert artifact.content_digest == pinned


def test_the_whole_language_arrives_unchanged_and_without_warning():
    artifact = render("golden", BODY)
    files = files_in(artifact.tarball)
    assert yaml.safe_load(files.pop("Pulumi.yaml")) == BODY["program"]
    assert files == {path: text.encode() for path, text in BODY["files"].items()}
    assert artifact.warning == ""


def test_digests_are_of_the_tarball_and_of_its_content():
    artifact = render("golden", BODY)
    assert artifact.digest == hashlib.sha256(artifact.tarball).hexdigest()
    assert artifact.content_digest == hashlib.sha256(gzip.decompress(artifact.tarball)).hexdigest()
    assert artifact.tarball[4:8] == bytes(4)
    with tarfile.open(fileobj=io.BytesIO(artifact.tarball)) as archive:
        assert {(m.mtime, m.uid, m.gid, m.uname, m.mode) for m in archive} == {(0, 0, 0, "", 0o644)}


def shuffled(value, rng):
    if isinstance(value, dict):
        return {k: shuffled(value[k], rng) for k in rng.sample(list(value), len(value))}
    return [shuffled(inner, rng) for inner in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", [1, 2])
def test_bytes_depend_on_neither_process_nor_key_order(seed):
    script = (
        "import json, sys; from fileserver.render import render;"
        "print(render('golden', json.load(sys.stdin)).digest)"
    )
    env = os.environ | {"PYTHONHASHSEED": str(seed), "TZ": f"UTC+{seed}", "LC_ALL": "C"}
    body = json.dumps(shuffled(BODY, random.Random(seed)))
    printed = run(sys.executable, "-c", script, input=body, env=env).stdout
    assert printed.strip() == render("golden", BODY).digest


def test_name_and_runtime_have_defaults():
    assert files_in(render("a.b", {"program": {}}).tarball) == {
        "Pulumi.yaml": b"name: a.b\nruntime: yaml\n"
    }


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({}, "program is missing"),
        (
            {"program": {"resouces": {}}},
            'unknown key "resouces" in program: did you mean "resources"?',
        ),
        ({"program": {"banana": 1}}, 'unknown key "banana" in program: remove it'),
        ({"program": {"Name": "a"}}, 'did you mean "name"?'),
        ({"program": {"files": {}}}, "move it up, beside program"),
        ({"program": {}, "resources": {}}, '"resources" beside program: move it under program'),
        ({"program": {}, "fiels": {}}, 'did you mean "files"?'),
        (
            {"program": {"variables": with_resource()["program"]}},
            "program.variables holds resources",
        ),
        ({"program": {"outputs": with_resource()["program"]}}, "move that up, beside outputs"),
        (with_resource(database={"type": "a:b:C"}), "is a resource: move it up"),
        (with_resource(options={"aliases": [{"nmae": "a"}]}), 'aliases: did you mean "name"?'),
        ({"program": {"backend": {"ulr": "a"}}}, 'did you mean "url"?'),
        ({"program": {"runtime": "yml"}}, 'did you mean "yaml"?'),
        ({"spec": {}}, "a Program has no spec"),
        ({"program": {"resources": {}, "Resources": {}}}, '"resources" twice'),
        ({"program": {"Resources": []}}, "program.resources must be a map"),
        ({"program": {"resources": {"web": None}}}, "program.resources.web has no value"),
        ({"program": {"runtime": 3}}, "program.runtime must be"),
        (with_resource(propertes={}), 'in program.resources.web: did you mean "properties"?'),
        (with_resource(opts={}), 'did you mean "options"?'),
        (with_resource(protect=True), "move it under options"),
        (with_resource(options={"protcet": True}), 'web.options: did you mean "protect"?'),
        (with_resource(options={"depends_on": []}), 'did you mean "dependsOn"?'),
        (with_resource(options={"properties": {}}), "move it up, beside options"),
        (with_resource(options={"customTimeouts": {"delte": "1m"}}), 'did you mean "delete"?'),
        (with_resource(get={"id": "a", "sate": {}}), 'did you mean "state"?'),
        ({"program": {"config": {"a": {"type": "string", "secert": True}}}}, '"secret"?'),
        ({"program": {"components": {"c": {"resource": {}}}}}, 'components.c: did you mean "res'),
        (
            {"program": {"components": {"c": with_resource(options={"protcet": 1})["program"]}}},
            "program.components.c.resources.web.options",
        ),
    ],
)
def test_a_key_that_pulumi_would_ignore_stalls(body, message):
    error = refusal(body)
    assert message in str(error)
    assert error.reason == "InvalidProgram"


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        (with_resource(options={"hooks": {}}), '"hooks" in program.resources.web.options'),
        (with_resource(options={"transforms": []}), '"transforms"'),
        (with_resource(options={"someFutureOption": 1}), '"someFutureOption"'),
        (with_resource(options={"dependson": []}), 'is read as "dependsOn"'),
        ({"program": {"Outputs": {"a": 1}}}, 'is read as "outputs"'),
        ({"program": {"runtime": "python", "outputs": {"a": 1}}}, "yaml runtime only"),
    ],
)
def test_a_key_that_may_be_meant_passes_with_a_warning(body, warning):
    artifact = render("demo", body)
    assert warning in artifact.warning
    project = yaml.safe_load(files_in(artifact.tarball)["Pulumi.yaml"])
    assert project == {"name": "demo", "runtime": "yaml"} | body["program"]


def test_users_own_maps_are_not_spell_checked():
    own = {"protcet": 1, "tpye": 2}
    program = with_resource(properties=own)["program"] | {"config": {"a:b": own}, "outputs": own}
    assert render("demo", {"program": program}).warning == ""


@pytest.mark.parametrize(
    ("path", "problem"),
    [
        ("/etc/a", "is absolute"),
        ("../a", '".." segment'),
        ("a/../b", '".." segment'),
        ("a../b", "Flux refuses"),
        ("a\\b", "backslash"),
        ("a\nb", "control character"),
        ("", "names no file"),
        ("a/", "names no file"),
        ("./a", 'write "a"'),
        ("a//b", 'write "a/b"'),
        ("é" * 128, "longer than 255"),
        ("a/" * 600 + "b", "longer than 1024"),
        ("a/" * 100 + "b", "more than 100 levels"),
        (".flumi-files.json", "reserved"),
        ("Pulumi.yaml", "collides with the project file"),
        ("pulumi.JSON/a", "collides with the project file"),
        ("taken/a/b", 'collides with the file "taken"'),
        ("Main.yaml", "would run instead"),
    ],
)
def test_an_unsafe_or_colliding_path_stalls(path, problem):
    error = refusal(with_resource() | {"files": {path: "", "taken": ""}})
    assert problem in str(error)
    assert error.reason == "InvalidPath"


@pytest.mark.parametrize(("main", "path"), [("Main.yaml", "Main.yaml"), ("a/", "a/Main.json")])
def test_a_file_that_would_run_instead_is_found_wherever_the_program_starts(main, path):
    program = with_resource()["program"] | {"main": main}
    assert "would run instead" in str(refusal({"program": program, "files": {path: ""}}))


def test_a_file_without_text_stalls():
    assert "has no text" in str(refusal({"program": {}, "files": {"__init__.py": None}}))


def test_a_project_name_that_pulumi_refuses_stalls():
    assert refusal({"program": {}}, "a" * 101).reason == "InvalidProjectName"
    assert "set program.name" in str(refusal({"program": {"name": "my project"}}))
    assert render("a" * 253, {"program": {"name": "short"}}).tarball


def test_messages_are_short_single_lines_without_values():
    program = {f"bad\n\x1b{n}{'x' * 5000}": "hunter2" for n in range(100)}
    message = str(refusal({"program": program}))
    assert message.isprintable()
    assert message.endswith("and 95 more")
    assert len(message) < 1024
    assert "hunter2" not in message
