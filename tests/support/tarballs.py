import gzip
import hashlib
import io
import tarfile


def entry(name, content=b"", **attributes):
    info = tarfile.TarInfo(name)
    info.size = len(content)
    for attribute, value in attributes.items():
        setattr(info, attribute, value)
    return info, content


def tar(*entries, tar_format=tarfile.PAX_FORMAT):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w", format=tar_format) as archive:
        for info, content in entries:
            archive.addfile(info, io.BytesIO(content))
    return stream.getvalue()


def link(name, target, kind=tarfile.SYMTYPE):
    return entry(name, type=kind, linkname=target)


def tarball(files, *more_entries):
    contents = {n: c.encode() if isinstance(c, str) else c for n, c in files.items()}
    entries = [entry(name, content) for name, content in contents.items()]
    return gzip.compress(tar(*entries, *more_entries))


def digest_of(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def files_in(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def tree(folder):
    """Return each file's content by its relative path. The agent's record file is left out."""
    files = (p for p in folder.rglob("*") if p.is_file() and p.name != ".flumi-files.json")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
