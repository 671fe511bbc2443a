"""No fault of the download cache fails an install, or gives it wrong files."""

import pytest

from agent.cache.downloads import CachedDownloads
from tests.support.agent import write_files
from tests.support.cluster import unique
from tests.support.tarballs import tree

PLUGIN = ".pulumi/plugins/resource-aws-v6.0.0/pulumi-resource-aws"


@pytest.fixture
def volume(tmp_path):
    return tmp_path / "volume"


@pytest.fixture
def install(volume, tmp_path):
    """Install in a new pod. Return the files that the install finds, and what the user is told."""

    def run(downloads, dependencies="app", of_image=None):
        home, said = write_files(tmp_path / unique("home"), of_image or {}), []
        cache = CachedDownloads({"FLUMI_DOWNLOAD_CACHE": str(volume), "HOME": str(home)})
        with cache.around_install(dependencies, said.append):
            found = set(tree(home))
            write_files(home, downloads)
        return found, said

    return run


def test_a_later_pod_with_the_same_dependencies_gets_only_the_downloads(install):
    kept = {PLUGIN: "program", ".cache/pip/http-v2/a": "wheel", ".npm/_cacache/content-v2/a": "tgz"}
    left_out = {
        ".pulumi/plugins/resource-gcp-v1.0.0/a": "",
        ".pulumi/plugins/resource-gcp-v1.0.0.partial": "",
        ".pulumi/credentials.json": "",
        ".cache/pip/wheels/built": "",
        ".cache/pip/http-v2/b": "vary Authorization Basic aHVudGVyMg==",
        ".npm/_cacache/index-v5/a": "",
    }
    install(kept | left_out, of_image={".pulumi/plugins/resource-own-v1.0.0/a": ""})
    assert install({}) == (kept.keys(), [])
    assert install({}, "other dependencies") == (set(), [])


def test_an_old_version_leaves_the_cache_after_a_newer_one_has_come(install):
    install({PLUGIN: ""})
    for _ in range(2):
        install({(newer := PLUGIN.replace("v6", "v7")): ""})
    assert install({})[0] == {newer}


def test_a_volume_that_cannot_be_written_fails_no_install(install, volume):
    volume.write_text("not a folder")
    (message,) = install({PLUGIN: ""})[1]
    assert message.startswith("The download cache cannot be written")
