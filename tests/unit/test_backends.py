from pathlib import Path

import pytest

from agent.project import backends
from agent.project.file_backend import remove_empty_attributes
from tests.support.agent import write_files
from tests.support.tarballs import tree


@pytest.mark.parametrize(
    ("backend", "transient"),
    [
        ("file:///tmp/state", True),
        ("file:///share/state", True),
        ("file:///share/../data/state", False),
        ("file:///share/claim/state", False),
        ("file://~", True),
        ("file://./state", True),
        ("file:///share", True),
        ("file:///dev/shm/state", True),
        ("s3://bucket", False),
    ],
)
def test_in_a_container_only_a_persistent_volume_keeps_state(backend, transient, monkeypatch):
    mounts = set(map(Path, ("/", "/share", "/share/claim", "/data", "/dev/shm")))
    monkeypatch.setattr(backends, "_mount_points", lambda: mounts)
    assert backends.is_transient(backend, [Path("/share")]) == transient


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("s3://a?region=1&prefix=x", "s3://a/?prefix=x", True),
        ("postgres://me:old@db/x", "postgres://me:new@db/x", True),
        ("file:///a/./b", "file:///a/b/", True),
        ("", "https://api.pulumi.com", True),
        ("s3://a?prefix=x", "s3://a?prefix=y", False),
        ("azblob://a?storage_account=x", "azblob://a", False),
    ],
)
def test_backends_are_compared_by_the_storage_that_they_select(one, other, same):
    assert (backends.location_digest(one) == backends.location_digest(other)) == same


@pytest.mark.parametrize(
    ("stack", "removed"),
    [
        ("dev", {"demo/dev.json.attrs", "demo/dev.json.gz.attrs", "dev.json.attrs"}),
        ("organization/dev", {"demo/dev.json.attrs", "demo/dev.json.gz.attrs", "dev.json.attrs"}),
        ("organization/other/dev", {"other/dev.json.attrs", "dev.json.attrs"}),
    ],
)
def test_only_the_stacks_own_empty_attributes_files_are_removed(tmp_path, stack, removed):
    files = {
        "demo/dev.json": "",
        "demo/dev.json.attrs": "",
        "demo/dev.json.gz.attrs": "",
        "demo/dev.json.bak.attrs": "{}",
        "demo/prod.json.attrs": "",
        "other/dev.json.attrs": "",
        "dev.json.attrs": "",  # This is where the legacy layout keeps it.
    }
    stacks = write_files(tmp_path / "my state/.pulumi/stacks", files)
    remove_empty_attributes(f"file://{tmp_path}/my%20state?no_tmp_dir=true", "demo", stack)
    assert files.keys() - tree(stacks).keys() == removed
