"""`flumi wrap`."""

import os
import subprocess

import yaml

from tests.support.agent import write_files
from tests.support.commands import FLUMI
from tests.support.in_process import invoke
from tests.support.tarballs import tree


def test_a_wrapped_project_renders_back(tmp_path):
    project = (
        "name: My_Site\nruntime: yaml # a comment\nvariables:\n  on: [no, 1e3, 2001-12-14, '08']\n"
    )
    files = {"Pulumi.prod.yaml": "config: {}\n", "www/index.html": "\ufeffa\r\nb", "www/empty": ""}
    ignored = {
        ".env": "A=1",
        "www/.gitignore": "*.log\r\nodd\\\r\n",
        "www/a.log": "",
        "venv/a": "",
        "big.txt": "",
    }
    write_files(tmp_path / "site", {"Pulumi.yaml": project, **files, **ignored})
    with (tmp_path / "site/program.yaml").open("w") as manifest:
        command = [FLUMI, "wrap", tmp_path / "site", "--exclude=big.*", "-n", "team"]
        subprocess.run(command, stdout=manifest, check=True)
    invoke("render", manifest.name, "--output-dir", tmp_path / "out")
    back = tree(tmp_path / "out/team/my-site")
    variables = {"on": ["no", 1000, "2001-12-14", "08"]}
    assert yaml.safe_load(back.pop("Pulumi.yaml")) == {
        "name": "My_Site",
        "runtime": "yaml",
        "variables": variables,
    }
    assert back == {name: text.encode() for name, text in files.items()}
    again = invoke("wrap", tmp_path / "out/team/my-site", "-n", "team").stdout
    assert again == (tmp_path / "site/program.yaml").read_text()


def test_wrap_names_all_that_a_program_cannot_hold(tmp_path, monkeypatch):
    (tmp_path / "Pulumi.yaml").write_text("name: a\nruntime: yaml\nresuorces: {}\n")
    (tmp_path / "logo.png").write_bytes(b"\x89PNG")
    (tmp_path / "link").symlink_to("logo.png")
    os.mkfifo(tmp_path / "pipe")
    monkeypatch.chdir(tmp_path)
    done = invoke("wrap", ".", status=1)
    assert done.stdout == ""
    places = [line.partition(": ")[0] for line in done.stderr.splitlines()]
    assert places == ["Pulumi.yaml:3", "link:1", "logo.png:1", "pipe:1", "error"]
