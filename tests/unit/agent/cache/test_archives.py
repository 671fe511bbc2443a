import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent.cache.archives import ABANDONED_SECONDS, Archives
from tests.support.agent import write_files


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
