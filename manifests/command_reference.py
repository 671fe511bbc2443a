"""Makes the reference page that lists every command and flag, from the click tree."""

import inspect
from collections.abc import Iterator

import click

from manifests.markdown import link_to_heading, page, prose, table

# Most commands have the same flags for choosing a cluster, so the page describes them once.
_CLUSTER_FLAGS = ("kubeconfig", "context", "as_user", "as_group", "as_uid")


def command_page(root: click.Group, introduction: str) -> str:
    top = click.Context(root, info_name=root.name, **root.context_settings)
    commands = list(_commands_below(top))
    overview = [
        (link_to_heading(f"`{each.command_path}`", each.command_path), _summary(each.command))
        for each in commands
    ]
    return page(
        "Commands",
        introduction,
        table(("Command", "What it does"), overview),
        "## Common flags",
        "These flags may come before the command's name. Every command also has `-h` and `--help`.",
        _flag_table(top, _flags(root)),
        *(block for each in commands for block in _section(each)),
    )


def _commands_below(parent: click.Context) -> Iterator[click.Context]:
    if isinstance(parent.command, click.Group):
        for name in parent.command.list_commands(parent):
            command = parent.command.get_command(parent, name)
            assert command is not None
            if not command.hidden:
                context = click.Context(command, parent, info_name=name)
                yield context
                yield from _commands_below(context)


def _summary(command: click.Command) -> str:
    return prose(command.get_short_help_str(limit=200))


def _section(context: click.Context) -> Iterator[str]:
    command = context.command
    flags = _flags(context.command)
    yield f"## `{context.command_path}`"
    yield f"```\n{' '.join([context.command_path, *command.collect_usage_pieces(context)])}\n```"
    yield from map(prose, inspect.cleandoc(command.help or "").split("\n\n"))
    yield _flag_table(context, [flag for flag in flags if flag.name not in _CLUSTER_FLAGS])
    if common := [f"`{flag.opts[0]}`" for flag in flags if flag.name in _CLUSTER_FLAGS]:
        listed = f"{', '.join(common[:-1])} and {common[-1]}"
        yield f"It also takes {link_to_heading(listed, 'Common flags')}."


def _flags(command: click.Command) -> list[click.Option]:
    return [flag for flag in command.params if isinstance(flag, click.Option) and not flag.hidden]


def _flag_table(context: click.Context, flags: list[click.Option]) -> str:
    return table(("Flag", "Description"), (_flag_row(context, flag) for flag in flags))


def _flag_row(context: click.Context, flag: click.Option) -> tuple[str, str]:
    record = flag.get_help_record(context)
    assert record is not None  # Only a hidden flag has none.
    extra = flag.get_help_extra(context)
    sentences = [prose(flag.help or "")]
    if flag.required:
        sentences.append("Required.")
    if isinstance(flag.show_default, str):
        sentences.append(f"Default: {flag.show_default}.")
    elif extra.get("default", "False") not in ("False", '""'):
        sentences.append(f"Default: `{extra['default']}`.")
    if "range" in extra:
        sentences.append(f"Range: `{extra['range']}`.")
    sentences += (f"Environment variable: `{name}`." for name in extra.get("envvars", ()))
    return f"`{record[0].strip()}`", " ".join(sentences)
