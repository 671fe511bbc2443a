"""The agent notices changed values in volumes that have a kubelet's layout."""

import os
from pathlib import Path

import pytest

from agent.mounted_values import changes_since_snapshot, have_stamp, record_snapshot, value_files
from flumi.sandbox.node.atomic_folder import write_atomically
from tests.support.commands import FLUMI, run


@pytest.fixture(autouse=True)
def in_a_pod(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mount(volume, values, stamp=""):
    files = values | {"@run": stamp}
    write_atomically(Path(volume), {key: value.encode() for key, value in files.items()})


def test_a_frozen_volume_reports_its_changed_new_and_removed_keys():
    mount("secrets/a", {"same": "1", ".hidden": "1", "gone": "1"})
    record_snapshot(["secrets/a"])
    mount("secrets/a", {"same": "1", ".hidden": "2", "new": ""}, "next")
    assert changes_since_snapshot() == (["secrets/a/.hidden", "secrets/a/new"], ["secrets/a/gone"])


def test_a_frozen_key_ignores_the_other_keys_and_the_stamp():
    mount("configMaps/a", {"frozen": "1", "other": "1"})
    record_snapshot(["configMaps/a/frozen", "configMaps/a/absent", "secrets/unmounted"])
    mount("configMaps/a", {"frozen": "1", "other": "2"}, "next")
    assert changes_since_snapshot() == ([], [])


def test_an_optional_key_that_appears_is_a_change():
    mount("secrets/a", {})
    record_snapshot(["secrets/a/late"])
    mount("secrets/a", {"late": "1"})
    assert changes_since_snapshot() == (["secrets/a/late"], [])


def test_a_swap_during_a_read_is_not_mistaken_for_a_removal(monkeypatch):
    values = {"a": "1", "b": "1"}
    mount("secrets/a", values)
    record_snapshot(["secrets/a"])

    def swap_then_read(file):
        if file.name in values:
            monkeypatch.setattr(Path, "read_bytes", read_bytes)
            mount("secrets/a", values, "next")
        return read_bytes(file)

    read_bytes = Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", swap_then_read)
    assert changes_since_snapshot() == ([], [])
    assert have_stamp("next")


def test_the_stamp_counts_only_when_every_volume_has_it():
    mount("secrets/a", {}, "next")
    mount("configMaps/b", {}, "first")
    assert not have_stamp("next")
    mount("configMaps/b", {}, "next")
    assert have_stamp("next")


def test_the_stamp_does_not_count_until_a_new_key_can_be_read():
    mount("secrets/a", {"new": "1"}, "next")
    Path("secrets/a/new").unlink()
    assert not have_stamp("next")


def test_the_value_files_are_the_keys_and_nothing_else():
    mount("secrets/a", {".dockerconfigjson": "1"})
    assert value_files(Path("secrets/a")) == [Path("secrets/a/.dockerconfigjson")]


def test_bootstrap_records_a_snapshot_that_another_user_can_read():
    mount("secrets/a", {"key": "hunter1"})
    mount("configMaps/b", {"key": "1"})
    env = os.environ | {"FLUMI_FROZEN_VALUES": "secrets/a configMaps/b/key"}
    run(FLUMI, "agent", "bootstrap", "--tls-identity=key", "--report=report", env=env, umask=0o077)
    mount("configMaps/b", {"key": "2"})
    assert changes_since_snapshot() == (["configMaps/b/key"], [])
    assert Path(".frozen-values.json").stat().st_mode & 0o044 == 0o044
    assert "hunter1" not in Path(".frozen-values.json").read_text()
