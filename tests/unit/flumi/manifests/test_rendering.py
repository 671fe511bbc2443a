"""`flumi render`."""

import codecs
import json
import subprocess

import pytest
import yaml

from flumi.manifests.rendering import ProgramRenderer
from kube.labels import Selector
from tests.support.agent import write_files
from tests.support.commands import FLUMI, ROOT
from tests.support.in_process import error_of, invoke
from tests.support.tarballs import digest_of, files_in, tree

HELLO = (ROOT / "examples/hello.yaml").read_text()
HEAD = "apiVersion: pulumi.com/v1\nkind: Program\nmetadata:\n  name: a\n"


@pytest.fixture
def read(tmp_path):
    def read(content, selector=""):
        (tmp_path / "in").write_bytes(content if isinstance(content, bytes) else content.encode())
        manifests = ProgramRenderer(Selector.parse(selector), None)
        manifests.read([str(tmp_path / "in")])
        return manifests

    return read


@pytest.mark.parametrize(
    "content",
    [
        HELLO.replace("\n", "\r\n"),
        codecs.BOM_UTF8 + HELLO.encode(),
        HELLO.encode("utf-16"),
        f"---\n# no\n---\nkind: Secret\nkind: Secret\n--- # here\n\ufeff{HELLO}...\n---\n- a\n",
        json.dumps(yaml.safe_load(HELLO), indent="\t"),
        '{"kind": "Secret", "a": "\\ud83d\\ude42"}' + json.dumps(yaml.safe_load(HELLO)),
        yaml.dump({"kind": "List", "items": [{"kind": "Stack"}, yaml.safe_load(HELLO)]}),
        HELLO + "status: {observedGeneration: 3}\n",
    ],
    ids=["crlf", "bom", "utf-16", "documents", "json", "json-stream", "list", "status"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    assert (read(content).artifacts, read(content).diagnostics) == (read(HELLO).artifacts, [])


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (
            HEAD + "program:\n resources:\n  db:\n   type: a:b\n   options:\n    protcet: true",
            10,
            '"protect"',
        ),
        (
            HEAD + "program:\n  resources:\n    db: {type: a:b}\n    db: {type: a:c}",
            8,
            "given twice",
        ),
        (HEAD + "program:\n  resources:\n    db: {}", 7, "program.resources.db.type is missing"),
        (HEAD + "program:\n  description: no", 6, "description must be text"),
        (HEAD + "program: {}\nfiles:\n  a: b\n  ../c: d", 8, '".." segment'),
        (HEAD + "program:\n  outputs: {a: .inf}", 6, "cannot store .inf"),
        (HEAD + "program:\n\tname: a", 6, "invalid YAML"),
        (HEAD + "program: \x01", 5, "control characters"),
        (HEAD + "program: " + "[" * 100_000, 5, "nest"),
        (HEAD + "program:\n" + "- " * 300, 6, "nested more than 200"),
        (HEAD + "program: &a {outputs: *a}", 5, "names no anchor"),
        (
            HEAD
            + "a0: &a0 [1]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 99}]\n" for n in range(9)),
            8,
            "aliases repeat",
        ),
        (HEAD + "program: {}\n---\n" + HEAD + "program: {}", 10, "is also in"),
        (HEAD.replace("name: a", "name: ../a"), 4, "metadata.name"),
        (HEAD + "  lables: {}", 5, 'did you mean "labels"'),
        (HEAD + "  labels:\n    a: b c", 6, "not valid in labels"),
        (HEAD.replace("v1", "v2"), 1, "has apiVersion pulumi.com/v1"),
        (HEAD.replace("Program", "Progam"), 2, "and kind Program"),
        (HEAD.encode() + b"program: {description: caf\xe9}", 5, "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_a_problem_has_its_line_and_cause(read, text, line, words):
    (note,) = read(text).diagnostics
    assert (note.line, note.severity) == (line, "error")
    assert words in note.message


@pytest.mark.parametrize(
    ("selector", "expected"),
    {
        "a=b": True,
        "a==c": False,
        "a!=c,!z": True,
        "a in (c, b), e": True,
        "a notin (b)": False,
        "z!=1": True,
        "e=": True,
        "z": False,
    }.items(),
)
def test_selectors(read, selector, expected):
    text = HEAD + "  labels: {a: b, e: ''}\nprogram: {}"
    assert bool(read(text, selector).artifacts) == expected


OTHER = HEAD + "  namespace: team\nprogram: {}\nfiles: {sub/old.txt: text}\n"


@pytest.fixture
def folder(tmp_path):
    """Two Programs, among files that `flumi render` must not read."""
    programs = {"b/hello.yml": HELLO, "a.yaml": OTHER}
    chart = {"chart/Chart.yaml": "name: a", "chart/templates/a.yaml": "{{- ["}
    write_files(tmp_path, {**programs, **chart, ".git/x.yaml": "[", "notes.txt": "["})
    return tmp_path


@pytest.fixture(scope="module")
def hello_tarball():
    return subprocess.check_output([FLUMI, "render", "-", "--tarball"], input=HELLO.encode())


def test_render_prints_each_project_under_its_digest(folder, hello_tarball):
    printed = invoke("render", folder).stdout
    assert [project["name"] for project in yaml.safe_load_all(printed)] == ["hello", "a"]
    header = f"# Program default/hello {digest_of(hello_tarball)}\n"
    assert printed.startswith(header + files_in(hello_tarball)["Pulumi.yaml"].decode() + "---\n")


def test_render_leaves_out_excluded_files(folder):
    assert "hello" not in invoke("render", folder, "--exclude=b/").stdout


def test_render_refuses_a_malformed_pattern(folder):
    assert "is not a pattern" in error_of("render", folder, "--exclude=!")


def test_render_fails_when_nothing_matches(folder):
    assert "there is no Program that matches a=b" in error_of("render", folder / "b", "-l", "a=b")


def test_render_to_a_folder_lists_the_digests(folder, hello_tarball):
    listed = invoke("render", folder, "--output-dir", folder / "out").stdout
    assert listed.splitlines()[0] == f"default/hello {digest_of(hello_tarball)}"


def test_rendering_again_replaces_only_its_own_files(folder):
    command = ("render", folder, "--output-dir", folder / "out")
    invoke(*command)
    (folder / "out/team/a/mine").touch()
    (folder / "a.yaml").write_text(OTHER.replace("old", "new"))
    invoke(*command)
    assert sorted(tree(folder / "out")) == [
        "default/hello/Pulumi.yaml",
        *(f"team/a/{name}" for name in ("Pulumi.yaml", "mine", "sub/new.txt")),
    ]


def test_render_writes_nothing_when_a_program_has_an_error(folder):
    command = ("render", folder, "--output-dir", folder / "out")
    invoke(*command)
    written = tree(folder / "out")
    (folder / "a.yaml").write_text(OTHER.replace("program", "programme"))
    done = invoke(*command, status=1)
    assert (done.stdout, tree(folder / "out")) == ("", written)
    assert f"{folder}/a.yaml:6: error: unknown key" in done.stderr
