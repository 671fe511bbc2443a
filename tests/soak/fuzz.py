"""`make fuzz`: coverage-guided input for the code that reads what strangers send."""

import gzip
import io
import os
import sys
import tarfile
import tempfile
from pathlib import Path
from urllib.parse import quote

import atheris

with atheris.instrument_imports(include=["agent", "fileserver", "flumi", "kube"]):
    from agent.errors import AgentError
    from agent.fetch.limits import Limits
    from agent.fetch.unpack import RECORD, STAGING, unpack
    from fileserver import server
    from fileserver.programs import PROGRAMS
    from flumi.manifests.linting import Linter
    from flumi.manifests.rendering import ProgramRenderer
    from kube.labels import Selector

from tests.support.commands import ROOT
from tests.support.tarballs import entry, tar

RESERVED = (RECORD, STAGING)
LIMITS = Limits.from_environment(
    {"FLUX_MAX_UNTAR_SIZE_BYTES": "100000", "FLUMI_MAX_ENTRIES": "200"}
)


def with_checksums(data):
    """Or nearly every mutation would end at the first header."""
    blocks = bytearray(data)
    for start in range(0, len(blocks) - 511, 512):
        if blocks[start + 257 : start + 262] == b"ustar":
            blocks[start + 148 : start + 156] = b" " * 8
            blocks[start + 148 : start + 155] = b"%06o\0" % sum(blocks[start : start + 512])
    return bytes(blocks)


def unpacker(data):
    """It raises an error of its own, or gives what tarfile reads. It never leaves its folder."""
    content = with_checksums(data)
    with tempfile.TemporaryDirectory() as scratch:
        (target := Path(scratch, "1/2/target")).mkdir(parents=True)
        try:
            unpack(io.BytesIO(gzip.compress(content, 0)), target, LIMITS, lambda _: None)
        except AgentError:
            content = None
        made = list(Path(scratch).rglob("*"))
        assert all(path.is_relative_to(target) or target.is_relative_to(path) for path in made)
        assert all((path.is_file() or path.is_dir()) and not path.is_symlink() for path in made)
        if content is not None:
            files = {}
            with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
                for member in archive:
                    name = Path(os.path.normpath(member.name))
                    earlier = Path(os.path.normpath(member.linkname))
                    if member.isreg():
                        files[name] = archive.extractfile(member).read()
                    elif member.islnk() and earlier in files and earlier.parts[0] not in RESERVED:
                        files[name] = files[earlier]
                    elif not member.isdir():
                        files.pop(name, None)
            expected = {name: text for name, text in files.items() if name.parts[0] not in RESERVED}
            assert {p.relative_to(target): p.read_bytes() for p in made if p.is_file()} == expected


def routes(data):
    """What it accepts names one Program, and no range lies outside the file."""
    target, _, header = data.decode(errors="surrogateescape").partition("\n")
    wanted, _ = server._parse(target)
    if wanted and wanted.key.is_valid():
        path = PROGRAMS.path(*wanted.key)
        assert quote(path) == os.path.normpath(path) == path
        assert path.count("/") == 7
    if part := server._byte_range(header, 100):
        assert 0 <= part.start < part.stop <= 100


def manifests(data):
    """Whatever a file holds, `flumi render` and `flumi lint` give notes and no traceback."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(data)
        found = ProgramRenderer(Selector.parse(""), None)
        found.read([file.name])
        notes = found.diagnostics + Linter().lint([file.name])
    assert all(str(note).isprintable() and note.line > 0 for note in notes)


ENTRIES = [entry("a/b", b"text"), entry("é" * 60, b"1"), entry("d", type=tarfile.DIRTYPE)]
ENTRIES += [
    entry("l", type=tarfile.SYMTYPE, linkname="../x" * 30),
    entry("p", pax_headers={"size": "0"}),
]
TARGETS = {
    unpacker: [
        tar(e, tar_format=f)[:4096]
        for e in ENTRIES
        for f in (tarfile.PAX_FORMAT, tarfile.GNU_FORMAT)
    ]
    + [tar(*ENTRIES)],
    routes: [
        b"/programs/a/b.c/%s\nbytes=1-5" % end
        for end in (b"1", b"Pulumi.yaml?a", b"0" * 64 + b".tar.gz", b"%6catest.tar.gz")
    ],
    manifests: [
        *(
            file.read_bytes()
            for file in [*ROOT.glob("examples/*.yaml"), ROOT / "tests/golden/program.yaml"]
        ),
        b'{"kind": "ProgramList", "apiVersion": "pulumi.com/v1", "items":'
        b' [{"metadata": {"name": "a"}, "program": {"config": {"\\u00e9": 1e3}}}]}',
        b"a: &a {b: !!int 0x1, 1.5: !!binary aGk=}\nc: {<<: [*a]}",
    ],
}

if __name__ == "__main__":
    check = next(target for target in TARGETS if target.__name__ == sys.argv[1])
    corpus = Path(sys.prefix, "fuzz", check.__name__)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[check]):
        (corpus / f"seed-{number}").write_bytes(seed)
    for function in (*vars(tarfile.TarInfo).values(), tarfile.TarFile.next):
        if hasattr(function := getattr(function, "__func__", function), "__code__"):
            atheris.instrument_func(function)
    flags = [
        "-seed=1",
        "-verbosity=0",
        "-print_final_stats=1",
        "-timeout=10",
        f"-artifact_prefix={corpus}-",
    ]
    atheris.Setup([sys.argv[0], *flags, *sys.argv[2:], str(corpus)], check)
    atheris.Fuzz()
