import gzip
import io
import os
import tarfile
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.errors import AgentError, CorruptArchive, InvalidInput, TooLarge, UnsafeEntry
from agent.fetch.limits import Limits
from agent.fetch.source_links import make_links
from agent.fetch.unpack import MAX_NAME_BYTES, MAX_NAME_DEPTH, unpack
from fileserver.paths import MAX_PATH_BYTES, MAX_SEGMENTS
from tests.support.git import LFS_POINTER
from tests.support.tarballs import entry, link, tar, tree

THREE_FILES = tar(entry("a", b"1" * 600), entry("b/c", b"2"), entry("d", b"3"))


def unpacked(content, folder, *, compress=True, **env):
    """Return the cause of each omission, by its path."""
    omitted = []
    content = gzip.compress(content) if compress else content
    links = unpack(io.BytesIO(content), folder, Limits.from_environment(env), omitted.append)
    omitted += make_links(folder, links, lambda _: None)
    return {each.path: each.cause for each in omitted}


segments = st.text(
    st.characters(codec="utf-8", exclude_characters="/\\\0"), min_size=1, max_size=40
)
paths = st.tuples(st.lists(segments, max_size=3), segments).map(
    lambda parts: "/".join([*(f"d{folder}" for folder in parts[0]), f"f{parts[1]}"])
)


@given(
    st.dictionaries(paths, st.tuples(st.binary(max_size=1500), st.integers(0, 0o7777)), max_size=6),
    st.sampled_from([tarfile.PAX_FORMAT, tarfile.GNU_FORMAT]),
)
def test_files_and_execute_bits_arrive(files, tar_format):
    entries = [entry(path, content, mode=mode) for path, (content, mode) in files.items()]
    with tempfile.TemporaryDirectory() as name:
        unpacked(tar(*entries, tar_format=tar_format), Path(name))
        assert tree(Path(name)) == {path: content for path, (content, _) in files.items()}
        for path, (_, mode) in files.items():
            written = Path(name, path).stat().st_mode
            assert (bool(written & 0o100), written & 0o7022) == (bool(mode & 0o111), 0)


awkward_names = st.lists(st.sampled_from(["..", ".", "", "a", "b", "a.."]), max_size=4).map(
    "/".join
)
kinds = [tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE]


@settings(max_examples=300)
@given(st.lists(st.tuples(awkward_names, st.sampled_from(kinds), awkward_names), max_size=4))
def test_nothing_is_made_outside_the_folder_or_leads_there(entries):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "1/2/3/4/target")
        folder.mkdir(parents=True)
        inside = [(f"{name}{n}" if n.startswith("/") else n, k, to) for n, k, to in entries]
        try:
            unpacked(tar(*(entry(n, type=kind, linkname=to) for n, kind, to in inside)), folder)
        except (UnsafeEntry, CorruptArchive):
            assert entries
        for path in Path(name).rglob("*"):
            assert path.is_relative_to(folder) or folder.is_relative_to(path)
            if path.is_symlink():
                assert path.resolve().is_relative_to(folder.resolve())
            else:
                assert path.is_file() or path.is_dir()


@settings(max_examples=300)
@given(st.integers(0, 3583), st.integers(1, 255), st.booleans())
def test_a_damaged_archive_never_loses_a_file_silently(position, flip, cut):
    damaged = bytearray(THREE_FILES)
    damaged[position] ^= flip
    with tempfile.TemporaryDirectory() as name:
        try:
            unpacked(THREE_FILES[:position] if cut else bytes(damaged), Path(name))
        except AgentError:
            return
        assert not cut
        assert set(tree(Path(name))) == {"a", "b/c", "d"}


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"<html>",
        THREE_FILES,
        gzip.compress(b"not a tar file" * 100),
        gzip.compress(THREE_FILES)[:-9],
        gzip.compress(THREE_FILES)[:-8] + bytes(8),
        gzip.compress(THREE_FILES + THREE_FILES),
        gzip.compress(tar(entry("a", b"1"), entry("a/b", b"2"))),
        gzip.compress(tar(entry("a/b", b"1"), entry("a", b"2"))),
        gzip.compress(tar(entry("a", pax_headers={"comment": "x" * 2**20}))),
    ],
    ids=range(10),
)
def test_a_corrupt_archive_is_reported_as_corrupt(content, tmp_path):
    with pytest.raises(CorruptArchive, match="corrupt archive"):
        unpacked(content, tmp_path, compress=False)


@pytest.mark.parametrize(
    ("name", "kind", "problem"),
    [
        ("{outside}/x", tarfile.REGTYPE, "absolute"),
        ("a/../../x", tarfile.REGTYPE, "escapes"),
        ("a\\b", tarfile.REGTYPE, "backslash"),
        ("tty", tarfile.CHRTYPE, "device"),
        ("pipe", tarfile.FIFOTYPE, "FIFO"),
    ],
)
def test_an_unsafe_entry_is_refused_by_name(name, kind, problem, tmp_path):
    name = name.format(outside=tmp_path)
    (tmp_path / "target").mkdir()
    with pytest.raises(UnsafeEntry, match=problem) as caught:
        unpacked(tar(entry(name, type=kind)), tmp_path / "target")
    assert repr(name) in str(caught.value)
    assert tree(tmp_path) == {}


def test_links_that_stay_inside_are_made(tmp_path):
    content = tar(
        link("a/soft", "../b/../b/x"),
        entry("./b/x", b"1", mode=0o755),
        link("hard", "./b/x", tarfile.LNKTYPE),
        link("b/x", "b/x", tarfile.LNKTYPE),
    )
    assert unpacked(content, tmp_path) == {}
    assert tree(tmp_path) == {"a/soft": b"1", "b/x": b"1", "hard": b"1"}
    assert os.access(tmp_path / "hard", os.X_OK)


def test_the_last_entry_of_a_name_wins(tmp_path):
    pointer = entry("a", LFS_POINTER.encode())
    content = tar(pointer, link("a", "b"), link("b", "/"), entry("b", b"1"))
    assert unpacked(content, tmp_path) == {}
    assert tree(tmp_path) == {"a": b"1", "b": b"1"}


def test_what_the_folder_lacks_is_named(tmp_path):
    content = tar(
        entry(".", type=tarfile.DIRTYPE),
        link("out", ".."),
        link("both", "empty"),
        entry("./both/x", b"1"),
        link("hard", "../x", tarfile.LNKTYPE),
        entry("logo.png", LFS_POINTER.encode()),
        entry(".flumi-staging/y", b"2"),
        entry(".flumi-files.json", b"{}"),
        entry("empty", type=tarfile.DIRTYPE),
    )
    assert unpacked(content, tmp_path) == {
        "out": "is a link that leads out of the source",
        "both": "is both a link and a folder",
        "hard": "is a hard link to a file that the archive lacks",
        "logo.png": "is a Git LFS pointer",
        ".flumi-staging/y": "has a name that flumi reserves",
    }
    assert tree(tmp_path).keys() == {"both/x", "logo.png"}
    assert (tmp_path / "empty").is_dir()


def test_a_hard_link_counts_as_a_copy(tmp_path):
    content = tar(entry("a", bytes(600)), link("b", "a", tarfile.LNKTYPE))
    with pytest.raises(TooLarge):
        unpacked(content, tmp_path, FLUX_MAX_UNTAR_SIZE_BYTES="1000")


@pytest.mark.parametrize(
    ("setting", "enough"), [("FLUX_MAX_UNTAR_SIZE_BYTES", 602), ("FLUMI_MAX_ENTRIES", 4)]
)
def test_limits_are_exact_and_name_their_setting(setting, enough, tmp_path_factory):
    for value in (enough, -1):
        unpacked(THREE_FILES, tmp_path_factory.mktemp("fits"), **{setting: str(value)})
    with pytest.raises(TooLarge, match=f"limit of {enough - 1} .*{setting}"):
        unpacked(THREE_FILES, tmp_path_factory.mktemp("over"), **{setting: str(enough - 1)})
    with pytest.raises(InvalidInput, match=f"{setting} must be a whole number"):
        Limits.from_environment({setting: "100Mi"})


def test_the_renderer_and_the_agent_have_the_same_limits_on_paths():
    assert (MAX_PATH_BYTES, MAX_SEGMENTS) == (MAX_NAME_BYTES, MAX_NAME_DEPTH)
