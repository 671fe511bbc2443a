"""`flumi ui`, which shows the cluster in a browser."""

from typing import TYPE_CHECKING, Any

import click

from flumi.cli.completion import complete_namespace
from flumi.cli.connecting import impersonation_options, on_cluster
from flumi.cli.options import NAMESPACE, Parsed, cluster_options, say
from flumi.network.addresses import Address

if TYPE_CHECKING:
    from kube.client import Client

_REQUEST_SECONDS = 10
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@click.command()
@click.option(
    "-n",
    "--namespace",
    type=NAMESPACE,
    shell_complete=complete_namespace,
    help="Show only this namespace. Default: all if you may list their Stacks, and otherwise the"
    " kubeconfig context's.",
)
@cluster_options
@impersonation_options
@click.option(
    "-A", "--all-namespaces", is_flag=True, help="Show every namespace, or an error if you may not."
)
@click.option(
    "--address",
    type=Parsed("address", Address.parse_loopback),
    default="127.0.0.1:0",
    help="The loopback address to listen on. Port 0 means any free port.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def ui(address: Address, no_browser: bool, all_namespaces: bool, **options: Any) -> None:
    """Serve a web view of the Stacks until interrupted. It acts with your own permissions."""
    import gc
    import logging
    import threading
    import webbrowser

    from flumi import logs
    from flumi.cli.signals import signal_as_event
    from flumi.web.server import serving_view

    logs.configure(logging.WARNING, "console")
    # A list of Stacks makes many objects at once, and each collection would scan them all again.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    namespace = "" if all_namespaces else options["namespace"] or None

    def on_sign_in(next_url: str) -> None:
        say("A browser has signed in. The address below is for another one.")
        click.echo(next_url)

    async def serve(client: "Client") -> None:
        with signal_as_event() as stopped:
            async with serving_view(client, address, namespace, on_sign_in) as url:
                say("Open this address, which works once. Press Ctrl-C to stop.")
                click.echo(url)
                if not no_browser:  # Some browsers return only when they are closed.
                    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
                await stopped.wait()

    on_cluster(options, serve, request_seconds=_REQUEST_SECONDS)
