import http.client
import os
import re
import shutil
import sys
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from benchmarks.figures import Figure, alternately, ratio
from benchmarks.programs import program_of
from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from tests.support.commands import run
from tests.support.manager import Manager, request
from tests.support.waiting import eventually

CORES = sorted(os.sched_getaffinity(0))
ON_SERVER_CORE = ("taskset", "-c", str(CORES[0]))
ON_CLIENT_CORE = ("taskset", "-c", str(CORES[-1]))


def wrk(url, connections, seconds):
    """Requests a second, and the 99th percentile in milliseconds."""
    if not shutil.which("wrk"):
        sys.exit("this benchmark needs wrk on PATH; Debian and conda-forge have it")
    flags = ("--threads=1", f"--connections={connections}", f"--duration={seconds}s", "--latency")
    report = run(*ON_CLIENT_CORE, "wrk", *flags, "--timeout=60s", url).stdout
    assert not re.search("Non-2xx|Socket errors", report), report
    number, unit = re.search(r"99%\s+([\d.]+)(\w+)", report).groups()
    rate = float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1])
    return rate, float(number) * {"us": 0.001, "ms": 1, "s": 1000}[unit]


def rate_of(url, connections=32, seconds=3):
    return wrk(url, connections, seconds)[0]


def bare_server(cluster, cleanup, style, size):
    port, log = reserve_port(cleanup), cluster.sandbox.logs / f"{style}.log"
    script = Path(__file__).with_name("bare_server.py")
    command = [*ON_SERVER_CORE, sys.executable, script, style, str(port), str(size)]
    server = Process(style, command, log)
    cleanup.callback(server.kill)
    server.wait_until(lambda: "listening" in log.read_text())
    return f"http://127.0.0.1:{port}/"


def small_artifact(cluster):
    with ExitStack() as cleanup:
        manager = Manager(cluster.sandbox, cleanup, "--watch-timeout=1h", wrapper=ON_SERVER_CORE)
        namespace = cluster.namespace()
        name, artifact = namespace.publish(program_of(2000))
        eventually(lambda: namespace.events(name, "NewArtifact"))
        bare = [bare_server(cluster, cleanup, s, artifact["size"]) for s in ("application", "low")]
        calls = manager.metric("rest_client_requests_total")
        measurements = (partial(rate_of, url) for url in (artifact["url"], *bare))
        ours, application, low_level = alternately(5, *measurements)
        calls = manager.metric("rest_client_requests_total") - calls
    yield Figure(
        "downloads a second, against a bare handler",
        f"{ours:,.0f} / {application:,.0f} = {ours / application:.2f}",
        "at least 0.8",
        ours / application >= 0.8,
    )
    yield Figure(
        "against the same handler without aiohttp's router",
        f"{ours:,.0f} / {low_level:,.0f} = {ours / low_level:.2f}",
    )
    yield Figure("API calls meanwhile", f"{calls:.0f}", "none", calls == 0)


_NGINX = """
daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}
http {{
    access_log off; sendfile on; tcp_nopush on; keepalive_requests 1000000000;
    open_file_cache max=10; {scratch}
    server {{ listen 127.0.0.1:{port}; root {folder}; }}
}}
"""


def _answer(url):
    with suppress(OSError, http.client.HTTPException):
        return request(url)


def serves(url):
    return (answer := _answer(url)) and answer.status == 200


def start_nginx(cluster, cleanup):
    """Its folder, and that folder's URL."""
    if not shutil.which("nginx"):
        sys.exit("this benchmark needs nginx on PATH")
    (folder := cluster.sandbox.folder / "nginx").mkdir()
    kinds, port = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"), reserve_port(cleanup)
    scratch = " ".join(f"{kind}_temp_path {folder};" for kind in kinds)
    (folder / "conf").write_text(_NGINX.format(folder=folder, port=port, scratch=scratch))
    nginx = Process("nginx", [*ON_SERVER_CORE, "nginx", "-c", folder / "conf"], folder / "log")
    cleanup.callback(nginx.kill)
    nginx.wait_until(lambda: serves(f"http://127.0.0.1:{port}/conf"))
    return folder, f"http://127.0.0.1:{port}"


def against_nginx(cluster):
    """These have no target, since they measure aiohttp. `small_artifact` measures flumi's part."""
    with ExitStack() as cleanup:
        Manager(cluster.sandbox, cleanup, wrapper=ON_SERVER_CORE)
        (folder, nginx), namespace = start_nginx(cluster, cleanup), cluster.namespace()
        for size, label in ((2000, "2 KB"), (500_000, "500 KB")):
            name, artifact = namespace.publish(program_of(size))
            (folder / name).write_bytes(request(artifact["url"]).body)
            urls = artifact["url"], f"{nginx}/{name}"
            rates = alternately(5, *(partial(rate_of, url) for url in urls))
            work = f"Downloads of a {label} Program ({artifact['size']:,} bytes), against nginx"
            yield ratio(work, *rates, unit="a second")
