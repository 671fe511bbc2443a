"""Sets up the Stack controller. A manager that handles only Programs never imports this."""

import asyncio
import importlib.metadata
import os
from functools import partial

from agent.fetch.limits import LIMIT_VARIABLES
from agent.git.access import SHARED_TRUST
from controllers.api.pull_request_report import PullRequestReport
from controllers.stack.controller import StackController
from controllers.stack.installation import WorkspaceSettings
from controllers.stack.model.workspace_defaults import WorkspaceDefaults
from fileserver.programs import Program
from flumi.manager.settings import ManagerSettings
from kube.client import Client
from kube.events import Recorder
from kube.informer import Informer
from kube.objects import ObjectKey


def stack_controller(
    client: Client,
    programs: Informer[Program],
    recorder: Recorder,
    settings: ManagerSettings,
    home_namespace: str,
) -> StackController:
    workspaces = _workspace_settings(settings, home_namespace)
    write_comment = partial(_write_comment, client)
    return StackController(
        client, programs, recorder, workspaces, settings.watch_timeout, write_comment
    )


async def _write_comment(client: Client, report: PullRequestReport) -> str:
    """Write a comment with the views of the commands. A manager without a forge needs none."""
    from flumi.cluster.pull_requests import changes_in_report
    from flumi.views.comment import format_comment

    changes = await changes_in_report(client, report)
    return await asyncio.to_thread(format_comment, report, changes)


def _workspace_settings(settings: ManagerSettings, home_namespace: str) -> WorkspaceSettings:
    env = os.environ
    account = ObjectKey(env.get("POD_NAMESPACE", ""), env.get("POD_SA_NAME", ""))
    return WorkspaceSettings(
        image=settings.agent_image or f"flumi:{importlib.metadata.version('flumi')}",
        pull_policy=settings.agent_image_pull_policy,
        fetch_limits={name: env[name] for name in LIMIT_VARIABLES if name in env},
        idle_seconds=settings.workspace_idle_timeout,
        limit=settings.max_workspaces,
        preview_limit=settings.max_previews,
        home_namespace=home_namespace,
        named_account=account if account.is_valid() else None,
        address_override=env.get("WORKSPACE_LOCALHOST"),
        defaults=settings.workspace_defaults or WorkspaceDefaults(),
        policy_packs=settings.policy_packs or (),
        assigned_user_ids=settings.assigned_user_ids,
        allows_shared_sources=settings.allow_cross_namespace_sources,
        watches_configs=settings.watch_configs,
        runs_kept=settings.runs_kept,
        destroy_record_seconds=settings.destroy_record_retention,
        git_trust={name: env[name] for name in SHARED_TRUST if env.get(name)},
        git_role=env.get("FLUMI_GIT_SECRETS_ROLE") or "ClusterRole/flumi-git-secrets",
    )
