"""Stands in for the cluster's DNS, through which upstream's manager finds a workspace pod.

Go keeps /etc/hosts in memory for five seconds, so a line that is added for a new pod would be seen
late. Each workspace therefore has a fixed address, which is in the file before the manager starts.
"""

import hashlib

# gRPC also asks for TXT records. Nothing listens at this address, so those queries fail at once.
_RESOLVER = "nameserver 127.0.53.53\n"
_BIND_FILES = 'for f in hosts resolv.conf nsswitch.conf; do mount --bind "$0/$f" /etc/$f; done'


def address_of(sandbox_folder, service):
    """Return the loopback address of `NAME.NAMESPACE`. It differs between sandboxes."""
    digest = hashlib.sha256(f"{sandbox_folder}/{service}".encode()).digest()
    return "127." + ".".join(str(1 + byte % 254) for byte in digest[:3])


def resolving(sandbox_folder, services):
    """Return the start of a command. The rest of it can resolve those names, and no others."""
    folder = sandbox_folder / "etc"
    folder.mkdir()
    lines = (f"{address_of(sandbox_folder, service)} {service}\n" for service in services)
    (folder / "hosts").write_text("".join(lines))
    (folder / "resolv.conf").write_text(_RESOLVER)
    (folder / "nsswitch.conf").write_text("hosts: files\n")
    script = f'{_BIND_FILES}; exec "$@"'
    return ("unshare", "--map-root-user", "--mount", "sh", "-ec", script, folder)
