"""The download cache is bounded, and no fault of it fails an install or gives it wrong files."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent.cache.archives import ABANDONED_SECONDS, Archives
from agent.cache.downloads import CachedDownloads
from controllers.stack.model.source import unavailable
from controllers.stack.rules.decide import decide
from tests.support.agent import write_files
from tests.support.cluster import unique
from tests.support.observations import deployed, observe, shown, stack
from tests.support.tarballs import tree

PLUGIN = ".pulumi/plugins/resource-aws-v6.0.0/pulumi-resource-aws"


@pytest.fixture
def volume(tmp_path):
    return tmp_path / "volume"


def save(archives, name, folder, content):
    return archives.save(name, folder, write_files(folder, {"file": content}).iterdir())


def test_the_archives_used_longest_ago_make_room(volume, tmp_path):
    archives = Archives(volume, 70_000)
    for age, name in enumerate("abc"):
        save(archives, name, tmp_path / name, "x" * 15_000)
        os.utime(volume / name, (age, age))
    archives.restore("a", tmp_path / "restored")
    save(archives, "d", tmp_path / "d", "x" * 15_000)
    assert sorted(os.listdir(volume)) == ["a", "c", "d"]
    assert not save(archives, "e", tmp_path / "e", "x" * 70_000)
    assert sorted(os.listdir(volume)) == ["a", "c", "d"]


def test_the_draft_of_a_killed_pod_is_never_used_and_goes_in_time(volume, tmp_path):
    write_files(volume, {"old.draft": "half", "new.draft": "half"})
    long_ago = (volume / "old.draft").stat().st_mtime - ABANDONED_SECONDS - 1
    os.utime(volume / "old.draft", (long_ago, long_ago))
    save(Archives(volume, 10**6), "a", tmp_path / "a", "whole")
    assert sorted(os.listdir(volume)) == ["a", "new.draft"]


@pytest.mark.parametrize("damage", [lambda data: data[:3000], lambda d: d.replace(b"xx", b"xy", 1)])
def test_a_damaged_archive_gives_no_file(volume, tmp_path, damage):
    archives = Archives(volume, 10**6)
    save(archives, "a", tmp_path / "a", "x" * 5000)
    (volume / "a").write_bytes(damage((volume / "a").read_bytes()))
    archives.restore("a", tmp_path / "pod")
    assert (os.listdir(tmp_path / "pod"), os.listdir(volume)) == ([], [])


def test_pods_that_save_and_restore_at_once_see_only_whole_archives(volume, tmp_path):
    def pod(number):
        archives, own = Archives(volume, 10**7), tmp_path / str(number)
        save(archives, "a", own / "made", str(number % 10) * 300_000)
        archives.restore("a", own / "restored")
        return (own / "restored/file").read_text()

    with ThreadPoolExecutor(8) as threads:
        assert {(len(text), len(set(text))) for text in threads.map(pod, range(40))} == {
            (300_000, 1)
        }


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


def claims_in(seen):
    volumes = decide(seen).action.manifest["spec"]["volumes"]
    return [
        v["persistentVolumeClaim"]["claimName"] for v in volumes if "persistentVolumeClaim" in v
    ]


def test_a_destroy_with_an_empty_project_does_without_the_claim():
    spec = {"downloadCache": {"claimName": "cache"}, "destroyOnFinalize": True}
    assert claims_in(observe(stack(**spec))) == ["cache"]
    deleted = stack(status=deployed(), deleted=True, **spec)
    assert claims_in(observe(deleted, source=unavailable("gone"))) == []


@pytest.mark.parametrize(
    "cache",
    [{"claimName": "other/cache"}, *({"claimName": "a", "maxSize": s} for s in ("5GB", "0"))],
)
def test_a_malformed_cache_is_named(cache):
    assert shown(decide(observe(stack(downloadCache=cache))))[2].startswith("spec.downloadCache.")
