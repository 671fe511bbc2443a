"""OpenSSH's own server on loopback. It runs without root, and its one user is called git."""

import os
import pwd

from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from flumi.sandbox.tools import ensure_prefix
from tests.support.cluster import unique
from tests.support.commands import run


class SshHost:
    def __init__(self, folder, cleanup, *, speaks_version_2=True):
        self.folder, self.port = folder, reserve_port(cleanup)
        self._prefix = ensure_prefix(["openssh==10.5p1", "nss_wrapper==1.1.16"], print)
        self._cleanup, self._process = cleanup, None
        self._accepted = "GIT_PROTOCOL" if speaks_version_2 else "NOTHING"
        folder.mkdir()
        self.rotate_host_key()

    def url_of(self, repository):
        return f"ssh://git@127.0.0.1:{self.port}{repository.folder}"

    def new_user_key(self, passphrase="", *flags):
        """Return a private key. From now on, it is the only one that may log in."""
        file = self._new_key(passphrase, *flags)
        (self.folder / "authorized_keys").write_text(file.with_suffix(".pub").read_text())
        return file.read_text()

    def rotate_host_key(self):
        key = self._new_key("")
        self.known_hosts = f"[127.0.0.1]:{self.port} {key.with_suffix('.pub').read_text()}"
        self.fingerprint = run(self._prefix / "bin/ssh-keygen", "-lf", key).stdout.split()[1]
        if self._process:
            self._process.kill()
        self._start(key)

    def _new_key(self, passphrase, *flags):
        file = self.folder / unique("key")
        keygen = (self._prefix / "bin/ssh-keygen", "-t", "ed25519", "-a", "1", *flags)
        run(*keygen, "-N", passphrase, "-f", file)
        return file

    def _start(self, host_key):
        # As root, sshd would need an account and a folder of its own in the system. So it gets a
        # user namespace, in which the caller has another id.
        user_id = os.geteuid() or pwd.getpwnam("nobody").pw_uid
        without_root = () if os.geteuid() else ("unshare", f"--map-user={user_id}")
        (self.folder / "passwd").write_text(
            f"git:x:{user_id}:{os.getegid()}::{self.folder}:/bin/sh\n"
        )
        (self.folder / "group").write_text(f"git:x:{os.getegid()}:\n")
        env = {
            "PATH": os.environ["PATH"],
            "LD_PRELOAD": str(self._prefix / "lib/libnss_wrapper.so"),
            "NSS_WRAPPER_PASSWD": str(self.folder / "passwd"),
            "NSS_WRAPPER_GROUP": str(self.folder / "group"),
        }
        settings = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "HostKey": host_key,
            "AuthorizedKeysFile": self.folder / "authorized_keys",
            "PidFile": "none",
            "StrictModes": "no",
            "PasswordAuthentication": "no",
            "KbdInteractiveAuthentication": "no",
            "PerSourcePenalties": "no",
            "AcceptEnv": self._accepted,
            "SetEnv": f'"PATH={os.environ["PATH"]}"',
        }
        command = [*without_root, self._prefix / "bin/sshd", "-D", "-e", "-f", os.devnull]
        command += [f"-o{name}={value}" for name, value in settings.items()]
        log = self.folder / unique("log")
        self._process = Process("sshd", command, log, env=env)
        self._cleanup.callback(self._process.kill)
        self._process.wait_until(lambda: "Server listening" in log.read_text())
