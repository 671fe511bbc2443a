import io
import os
import random
import shutil
import tarfile
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.figures import Figure, alternately, ratio, seconds_of
from flumi.bootstrap.runtime_copy import copy_runtime
from tests.support.agent import ServedAgent, write_files
from tests.support.commands import FLUMI, run
from tests.support.projects import file_resource, project
from tests.support.servers import http_server, reply
from tests.support.tarballs import digest_of, entry, tarball


def source_tree(files, size):
    """Return a tarball of that many files. Each is half text and half random bytes."""
    rng, stream = random.Random(0), io.BytesIO()
    text = Path(tarfile.__file__).read_bytes() * (size // 90_000 + 2)
    with tarfile.open(fileobj=stream, mode="w:gz", compresslevel=1) as archive:
        for number in range(files):
            start = rng.randrange(90_000)
            content = text[start : start + size // 2] + rng.randbytes(size // 2)
            info, _ = entry(f"folder-{number % 100}/file-{number}", content)
            archive.addfile(info, io.BytesIO(content))
    return stream.getvalue()


@contextmanager
def fetching(content):
    """Yield two functions that fetch the tarball: one uses the agent, and one a shell script.

    Each returns the seconds that it took, and its peak memory in MB.
    """
    with (
        http_server(lambda handler: reply(handler, 200, content)) as url,
        tempfile.TemporaryDirectory() as scratch,
    ):
        target, digest = Path(scratch, "target"), digest_of(content)

        def timed(*command):
            shutil.rmtree(target, ignore_errors=True)
            target.mkdir()
            os.sync()
            # Measure with GNU time, because a direct child of this large process would inherit its
            # peak memory.
            measured = ("time", "-f%M", "-o", f"{scratch}/peak", *command)
            env = os.environ | {"FLUX_MAX_UNTAR_SIZE_BYTES": "-1"}
            seconds = seconds_of(lambda: run(*measured, cwd=scratch, env=env))
            return seconds, int(Path(scratch, "peak").read_text()) * 1024 / 1e6

        flags = ("--flux-url", url, "--flux-digest", digest, "-t", target)
        script = f"curl -qfsSo a {url}; echo '{digest[7:]} a' | sha256sum -c; tar -xzf a -C target"
        yield (
            lambda agent=(FLUMI, "agent"): timed(*agent, "init", *flags),
            lambda: timed("sh", "-ec", script),
        )


def init(_):
    with fetching(source_tree(5000, 10_000)) as (ours, shell):
        seconds, baseline = alternately(7, lambda: ours()[0], lambda: shell()[0])
        peaks = [ours()[1]]
    yield Figure(
        "50 MB in 5,000 files, against curl, sha256sum and tar",
        f"{seconds:.2f} s / {baseline:.2f} s = {seconds / baseline:.2f}",
        "at most 1.5",
        seconds / baseline <= 1.5,
    )
    for files, size in ((4, 250_000_000), (99_000, 100)):
        with fetching(source_tree(files, size)) as (ours, _):
            peaks.append(ours()[1])
    yield Figure(
        "peak memory for that, for 1 GB, and for 99,000 files",
        ", ".join(f"{peak:.0f} MB" for peak in peaks),
        "under 80 MB",
        max(peaks) < 80,
    )
    with fetching(tarball(project())) as (ours, shell):
        seconds, baseline = alternately(15, lambda: ours()[0], lambda: shell()[0])
    yield ratio("a small artifact, whose time is that of starting Python", seconds, baseline)


def copy_size(cluster):
    """Symbol tables are left out of the count, as the Python in flumi's image has none."""
    for with_ssh in (False, True):
        copy_runtime(copy := cluster.sandbox.folder / "copy", with_ssh=with_ssh)
        size, stripped = 0, cluster.sandbox.folder / "stripped"
        for file in filter(Path.is_file, copy.rglob("*")):
            is_of_python = ".so" in file.suffixes and "packages" not in file.parts
            if is_of_python:
                run("strip", "--strip-all", "-o", stripped, file)
            size += (stripped if is_of_python else file).stat().st_size
        work = "The agent's copy for a user's image" + ", with git over SSH" * with_ssh
        yield Figure(
            work, f"{size / 1e6:.0f} MB", *(() if with_ssh else ("at most 70 MB", size <= 70e6))
        )


def unchanged_up(cluster):
    env = cluster.sandbox.environment
    for label, output in (("plain", "${file.size}"), ("secret", {"fn::secret": "${file.size}"})):
        folder = cluster.sandbox.folder / label
        resources = {"file": file_resource(folder / "made", "text")}
        write_files(folder, project(resources=resources, outputs={"size": output}))
        with ExitStack() as cleanup:
            agent = ServedAgent(folder, env, cleanup, "--skip-install", f"--stack={label}")
            agent.run()
            command = ("pulumi", "up", "--yes", "--skip-preview", "--non-interactive")
            ours, bare = alternately(
                9,
                lambda: seconds_of(agent.run),  # noqa: B023
                lambda: seconds_of(lambda: run(*command, cwd=folder, env=env)),  # noqa: B023
            )
        yield Figure(
            f"Up with no change and a {label} output, against bare `pulumi up`",
            f"{ours:.2f} s / {bare:.2f} s = {ours / bare:.2f}",
            "at most 1.6",
            ours / bare <= 1.6,
        )
