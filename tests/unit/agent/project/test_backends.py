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
    monkeypatch.setattr("agent.volumes.mount_points", lambda: mounts)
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
        ("s3://a?accelerate=true&fips=true&unheard_of=1", "s3://a", True),
        ("s3://a?endpoint=minio:9000", "s3://a?endpoint=http://MinIO:9000/", True),
        ("s3://a?endpoint=s3.eu-west-1.amazonaws.com", "s3://a", True),
        ("s3://a?endpoint=minio:9000", "s3://a", False),
        ("postgres://me:a@b@db/x?sslmode=disable", "postgres://db/x", True),
        ("postgres://db/x?table=a", "postgres://db/x?table=b", False),
    ],
)
def test_backends_are_compared_by_the_storage_that_they_select(one, other, same):
    assert (backends.location_digest(one) == backends.location_digest(other)) == same


@pytest.mark.parametrize(
    ("backend", "variable", "parameter"),
    [
        ("azblob://a", "AZURE_STORAGE_ACCOUNT", "storage_account"),
        ("s3://a", "AWS_ENDPOINT_URL", "endpoint"),
    ],
)
def test_a_variable_that_selects_storage_counts_as_its_parameter_does(backend, variable, parameter):
    digest = backends.location_digest(backend, {variable: "one"})
    assert digest == backends.location_digest(f"{backend}?{parameter}=one", {variable: "two"})
    assert digest != backends.location_digest(backend, {variable: "two"})


def test_a_link_leads_to_the_same_backend_as_its_target(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "my state")
    resolved = backends.with_links_resolved(f"file://{tmp_path}/link?no_tmp_dir=true")
    assert resolved == f"file://{tmp_path}/my%20state?no_tmp_dir=true"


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
