"""A real S3 server, SeaweedFS, that listens only on loopback."""

import json
import os
import select
import socket
import socketserver
import threading
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import psutil

from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from flumi.sandbox.tools import ensure_programs
from tests.support.cluster import unique
from tests.support.commands import run

_KEY_ID, _KEY, _REGION = "made-up-key-id", "made-up-secret-key", "us-east-1"

CREDENTIALS = {
    "AWS_ACCESS_KEY_ID": _KEY_ID,
    "AWS_SECRET_ACCESS_KEY": _KEY,
    "AWS_REGION": _REGION,
    # These keep the AWS SDK away from the metadata service and from the user's own files.
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


class S3Server:
    def __init__(self, folder, cleanup):
        weed = ensure_programs(["seaweedfs==4.18"], ["weed"], print) / "weed"
        ports = {}
        for part in ("master", "volume", "filer", "s3"):
            ports[f"{part}.port"] = reserve_port(cleanup)
            ports[f"{part}.port.grpc"] = port = reserve_port(cleanup)
            # The server always makes this socket, and no flag moves it.
            cleanup.callback(Path(f"/tmp/seaweedfs-{part}-grpc-{port}.sock").unlink, True)
        self.port = ports["s3.port"]
        credentials = [{"accessKey": _KEY_ID, "secretKey": _KEY}]
        user = {"name": "tests", "credentials": credentials, "actions": ["Admin"]}
        (folder / "users.json").write_text(json.dumps({"identities": [user]}))
        flags = ports | {
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "dir": folder,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 16,
            "volume.max": 100,
            "volume.minFreeSpace": 0,
            "filer.localSocket": folder / "filer.sock",
            "s3": "true",
            "s3.config": folder / "users.json",
            "s3.localSocket": folder / "s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [weed, "server", *(f"-{name}={value}" for name, value in flags.items())]
        env = {"HOME": str(folder), "TMPDIR": str(folder)}
        self.process = Process("weed", command, folder / "log", env=env, cwd=folder)
        cleanup.callback(self.process.kill)
        self.process.wait_until(lambda: self._request("GET", "", check=False).returncode == 0)

    def addresses(self):
        """Return every IP address that the server listens on or is connected to."""
        sockets = psutil.Process(self.process.pid).net_connections()
        return {end.ip for each in sockets for end in (each.laddr, each.raddr) if end}

    def new_bucket(self):
        name = unique("bucket")
        self._request("PUT", name)
        return name

    def keys(self, bucket, prefix):
        listing = self._request("GET", f"{bucket}?list-type=2")
        keys = (key.text for key in ElementTree.fromstring(listing.stdout).iterfind(".//{*}Key"))
        return [key for key in keys if key.startswith(prefix)]

    def _request(self, method, path, **options):
        signature = ("--aws-sigv4", f"aws:amz:{_REGION}:s3", "--user", f"{_KEY_ID}:{_KEY}")
        url = f"http://127.0.0.1:{self.port}/{path}"
        return run("curl", "-q", "-sSf", "-X", method, *signature, url, **options)


class Bucket:
    """A new bucket, which Pulumi reaches through a relay that a test can cut."""

    def __init__(self, server, cleanup):
        self.drops = None
        """A request that starts with these bytes loses its connection. With b"", all do."""
        self._server, self._name = server, server.new_bucket()
        relay = cleanup.enter_context(_Relay(("127.0.0.1", 0), self._forward))
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        cleanup.callback(relay.shutdown)
        endpoint = f"http://127.0.0.1:{relay.server_address[1]}"
        self.url = f"s3://{self._name}?endpoint={endpoint}&s3ForcePathStyle=true"

    def locks(self):
        return self._server.keys(self._name, ".pulumi/locks/")

    def states(self):
        return self._server.keys(self._name, ".pulumi/stacks/")

    def _forward(self, client, *_):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._server.port)) as s3:
            while True:
                source = select.select([client, s3], [], [])[0][0]
                data, drops = source.recv(2**16), self.drops
                if not data or (source is client and drops is not None and data.startswith(drops)):
                    return
                (s3 if source is client else client).sendall(data)


class _Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
