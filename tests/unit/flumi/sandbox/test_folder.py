"""The sandbox's folder, without a control plane in it."""

import subprocess
import sys

import pytest

from flumi.errors import FlumiError
from flumi.sandbox import folder
from tests.support.in_process import error_of
from tests.support.waiting import eventually

HOLD_THE_FOLDER = """
import pathlib, sys
from flumi.sandbox.folder import KUBECONFIG_MARK, claimed
with claimed(pathlib.Path(sys.argv[1])) as folder:
    folder.kubeconfig.write_text(KUBECONFIG_MARK)
    print("claimed", flush=True)
    sys.stdin.read()
"""


def test_a_chosen_folder_loses_only_the_credentials_after_sigkill(tmp_path):
    for kept in ("logs", "notes", "pulumi"):
        (tmp_path / kept).mkdir()
    command, pipe = [sys.executable, "-c", HOLD_THE_FOLDER, tmp_path], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as process:
        assert process.stdout.readline() == b"claimed\n"
        assert (tmp_path / "kubeconfig").exists()
        process.kill()
    eventually(lambda: len(list(tmp_path.iterdir())) <= 3)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["logs", "notes", "pulumi"]


def test_a_second_sandbox_leaves_the_first_ones_folder_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "_HANDOVER_SECONDS", 0)
    with folder.claimed(tmp_path) as first:
        first.kubeconfig.write_text(folder.KUBECONFIG_MARK)
        refusal = pytest.raises(FlumiError, match="another sandbox is running")
        with refusal, folder.claimed(tmp_path):
            pass
        assert first.kubeconfig.exists()


def test_the_sandbox_never_overwrites_a_kubeconfig(tmp_path):
    (tmp_path / "kubeconfig").write_text("precious")
    assert "is not the sandbox's" in error_of("sandbox", "--dir", tmp_path)
    files = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert files == {"kubeconfig": "precious"}
