"""`flumi manager`, which takes pulumi-kubernetes-operator's flags and variables."""

import os
from collections.abc import Callable
from typing import Any

import click

from flumi.cli.options import DURATION, NAME, NAMESPACE, Command, Parsed, cluster_options, switch
from flumi.network.addresses import Address, base_url
from kube.durations import seconds

_LEVELS = {"debug": 10, "info": 20, "warn": 30, "warning": 30, "error": 40, "panic": 50}
_CLOCKS = ("epoch", "millis", "nano", "iso8601", "rfc3339", "rfc3339nano")


def _log_level(text: str) -> int:
    if text.isdigit():  # A number is a verbosity level, as in the zap logger.
        return _LEVELS["debug" if int(text) else "info"]
    if text.lower() not in _LEVELS:
        raise ValueError(f"{text!r} is not debug, info, warning or error")
    return _LEVELS[text.lower()]


def _controllers(text: str) -> frozenset[str]:
    names = frozenset(name.strip().lower() for name in text.split(","))
    if not names <= {"program", "stack"}:
        raise ValueError(f"{text!r} is not program, stack or both")
    return names


def _workspace_defaults(text: str) -> object:
    from controllers.stack.model.workspace_defaults import WorkspaceDefaults

    return WorkspaceDefaults.parse(text)


def _policy_packs(text: str) -> object:
    from controllers.stack.pod.policy_packs import parse_packs

    return parse_packs(text)


_OFF = ("0", "")
_ADDRESS = Parsed("address", Address.parse)
_ADDRESS_OR_OFF = Parsed("address", lambda text: None if text in _OFF else Address.parse(text))


def _duration_where_variable_wins(
    flag: str, default: str, help_text: str
) -> Callable[[Command], Command]:
    """Define a duration option whose environment variable takes precedence over the flag."""
    variable = flag.removeprefix("--").replace("-", "_").upper()

    def prefer_variable(context: click.Context, option: click.Parameter, value: float) -> Any:
        try:
            return DURATION.convert(os.environ.get(variable) or value, option, context)
        except click.BadParameter as error:
            raise click.BadParameter(error.message, context, param_hint=variable) from None

    help_text = f"{help_text} The variable {variable} overrides this flag."
    return click.option(
        flag, type=DURATION, default=default, callback=prefer_variable, help=help_text
    )


def _logging_options(command: Command) -> Command:
    for option in (
        click.option("--zap-stacktrace-level", hidden=True),
        switch("--zap-devel", hidden=True),
        click.option(
            "--zap-time-encoding",
            type=click.Choice(_CLOCKS, case_sensitive=False),
            default="iso8601",
            help="The format of timestamps in the log.",
        ),
        click.option(
            "--log-format",
            "--zap-encoder",
            type=click.Choice(["json", "console"]),
            help="The log format. Default: console on a terminal, else json.",
        ),
        click.option(
            "--log-level",
            "--zap-log-level",
            type=Parsed("level", _log_level),
            help="The lowest level to log: debug, info (the default), warning or error.",
        ),
    ):
        command = option(command)
    return command


@click.command()
@cluster_options
@click.option(
    "-n",
    "--namespace",
    type=NAMESPACE,
    default="",
    help="Watch only this namespace. Default: all namespaces.",
)
@click.option(
    "--controllers",
    type=Parsed("names", _controllers),
    default="program,stack",
    help="The controllers to run.",
)
@click.option(
    "--agent-image",
    envvar="AGENT_IMAGE",
    show_envvar=True,
    help="The flumi image that workspace pods use. Default: flumi:VERSION.",
)
@click.option(
    "--agent-image-pull-policy",
    type=click.Choice(["Always", "IfNotPresent", "Never"]),
    default="IfNotPresent",
    envvar="AGENT_IMAGE_PULL_POLICY",
    show_envvar=True,
    help="The pull policy for --agent-image.",
)
@click.option(
    "--workspace-defaults",
    type=Parsed("yaml", _workspace_defaults),
    help="Defaults for every workspace pod, as YAML or JSON with any of the keys resources,"
    " imagePullSecrets, nodeSelector, tolerations, priorityClassName, labels, annotations, env and"
    " images.",
)
@click.option(
    "--policy-packs",
    type=Parsed("yaml", _policy_packs),
    help="Policy packs that every Stack runs, as a YAML or JSON list like spec.policyPacks. Each"
    " path is absolute, and in the pod's image.",
)
@switch(
    "--assigned-user-ids",
    help="Leave the user and group ids of workspace pods to the cluster, as OpenShift requires.",
)
@switch(
    "--allow-cross-namespace-sources",
    help="Let a Stack's fluxSource name a source in another namespace.",
)
@switch(
    "--watch-configs",
    help="Start a run when a Secret or ConfigMap that a Stack uses changes, if it has the label"
    " reconcile.fluxcd.io/watch=Enabled.",
)
@click.option(
    "--events-addr",
    type=Parsed("url", lambda text: base_url(text) + "/" if text else None),
    help="The URL of Flux's notification-controller, which then gets the Events worth an alert.",
)
@click.option(
    "--workspace-idle-timeout",
    type=DURATION,
    default="5m",
    help="How long an idle workspace pod is kept before it is deleted.",
)
@click.option(
    "--max-workspaces",
    type=click.IntRange(1, 1000),
    default=20,
    help="The most workspace pods that may start or run at once.",
)
@click.option(
    "--max-previews",
    type=click.IntRange(1, 100),
    default=3,
    help="The most pods of previews that may run at once, besides those of --max-workspaces.",
)
@click.option(
    "--runs-kept",
    type=click.IntRange(1, 200),
    default=20,
    help="How many records each Stack keeps of the runs that have changed something.",
)
@click.option(
    "--destroy-record-retention",
    type=DURATION,
    default="720h",
    help="How long the record of a destroy is kept after it has ended, although its Stack is gone.",
)
@click.option(
    "--program-fs-addr",
    type=_ADDRESS,
    default=":9090",
    envvar="PROGRAM_FS_ADDR",
    show_envvar=True,
    help="The address that the file server listens on.",
)
@click.option(
    "--program-fs-adv-addr",
    type=Parsed("address", lambda text: base_url(text) if text else None),
    envvar="PROGRAM_FS_ADV_ADDR",
    show_envvar=True,
    help="The address to put in artifact URLs. Default: the file server's listen address, with"
    " localhost for an empty host, and this machine's host name for 0.0.0.0 or [::].",
)
@click.option(
    "--program-fs-debug-addr",
    type=Parsed("address", lambda text: None if text in _OFF else Address.parse_loopback(text)),
    default="0",
    help="A loopback address that serves Programs by name even with --private-artifacts, for"
    " kubectl port-forward. 0 turns it off.",
)
@switch(
    "--private-artifacts",
    help="Serve an artifact only at the URL that contains its digest, and give no details in 404"
    " responses.",
)
@switch("--publish-external-artifacts", help="Keep a Flux ExternalArtifact for each Program.")
@click.option(
    "--artifact-cache-bytes",
    type=click.IntRange(min=0),
    default=64 * 2**20,
    help="The size limit of the in-memory cache of rendered artifacts.",
)
@click.option(
    "--health-probe-bind-address",
    type=_ADDRESS_OR_OFF,
    default=":8081",
    help="The address that serves /healthz and /readyz. 0 turns them off.",
)
@click.option(
    "--metrics-bind-address",
    type=_ADDRESS_OR_OFF,
    default="0",
    help="The address that serves /metrics. 0 turns it off.",
)
@switch("--metrics-secure", help="Serve metrics over HTTPS, to callers that RBAC allows.")
@switch("--enable-http2", hidden=True)
@switch(
    "--leader-elect",
    help="Run the controllers only while this replica holds a Lease. Required with more than one"
    " replica.",
)
@click.option(
    "--leader-election-id",
    type=NAME,
    default="operator.pulumi.com",
    help="The Lease's name.",
)
@click.option(
    "--leader-election-namespace",
    type=NAMESPACE,
    envvar="POD_NAMESPACE",
    show_envvar=True,
    help="The Lease's namespace. Default: --namespace, else the pod's or the context's.",
)
@_duration_where_variable_wins(
    "--leader-election-lease-duration",
    "15s",
    "How long other replicas wait to take over after the leader stops renewing the Lease.",
)
@_duration_where_variable_wins(
    "--leader-election-renew-deadline",
    "10s",
    "How long the leader keeps writing when it cannot renew the Lease.",
)
@_duration_where_variable_wins(
    "--leader-election-retry-period",
    "2s",
    "How often a replica tries to acquire or renew the Lease.",
)
@_duration_where_variable_wins(
    "--kube-api-timeout", "30s", "Time limit on one request to the API server."
)
@click.option(
    "--watch-timeout",
    type=DURATION,
    default="30s",
    help="How long one watch request lasts. A watch that stays silent for 5 s longer than this is"
    " treated as dead and replaced.",
)
@click.option(
    "--max-concurrent-reconciles",
    type=click.IntRange(1, 1000),
    default=25,
    envvar="MAX_CONCURRENT_RECONCILES",
    show_envvar=True,
    help="How many objects each controller reconciles at once. For the Stack controller, the"
    " limit is this number plus the value of --max-workspaces.",
)
@click.option(
    "--shutdown-delay",
    type=Parsed("duration", seconds),
    default=lambda: "5s" if "KUBERNETES_SERVICE_HOST" in os.environ else "0s",
    show_default="5s in a pod, else 0s",
    help="How long to keep accepting connections after SIGTERM, so that the Service has time to"
    " stop routing to this replica.",
)
@_logging_options
def manager(**options: Any) -> None:
    """Run the controllers and the file server."""
    duration = options.pop("leader_election_lease_duration")
    deadline = options.pop("leader_election_renew_deadline")
    period = options.pop("leader_election_retry_period")
    if not duration > deadline > period:
        raise click.UsageError(
            "the lease duration must exceed the renew deadline, which must exceed the retry period;"
            f" they are {duration:g}s, {deadline:g}s and {period:g}s"
        )
    options["leader_election_namespace"] = (
        options["leader_election_namespace"] or options["namespace"]
    )
    _set_up_logging(options)
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # gRPC's own log lines are not JSON.

    from flumi.manager.process import run
    from flumi.manager.settings import ManagerSettings
    from kube.lease import LeaseTimes

    run(ManagerSettings(**options, lease_times=LeaseTimes(duration, deadline, period)))


def _set_up_logging(options: dict[str, Any]) -> None:
    import structlog

    from flumi import logs

    developing = options.pop("zap_devel")
    logs.configure(
        options.pop("log_level") or _LEVELS["debug" if developing else "info"],
        options.pop("log_format") or ("console" if developing else None),
        options.pop("zap_time_encoding"),
    )
    for name in ("enable_http2", "zap_stacktrace_level"):
        if options.pop(name):
            structlog.get_logger().warning("flag has no effect", flag=f"--{name.replace('_', '-')}")
