"""The `completion` command, and the completions that come from a running cluster."""

import click
from click.shell_completion import BashComplete, CompletionItem, FishComplete, ShellComplete, ZshComplete

from googol_tui.wording import plain
from rmi.errors import GoogolError
from rmi.status import Status


class _Zsh(ZshComplete):
    # An unconfigured zsh, such as macOS's default, has not loaded its completion system.
    source_template = ZshComplete.source_template.replace(
        "\n", "\n(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }\n", 1
    )


_SHELLS: dict[str, type[ShellComplete]] = {"bash": BashComplete, "zsh": _Zsh, "fish": FishComplete}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion_command(ctx: click.Context, shell: str) -> None:
    """Print the script that lets a shell complete commands, flags, crawls and barrels.

    \b
    Example:
      eval "$(googol completion bash)"     # in ~/.bashrc; likewise for zsh
      googol completion fish | source      # in ~/.config/fish/config.fish
    """
    click.echo(_SHELLS[shell](ctx.find_root().command, {}, "googol", "_GOOGOL_COMPLETE").source())


def crawl_ids(ctx: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    crawls = status.crawls if (status := _status(ctx)) else []
    return [CompletionItem(str(c.id), help=plain(c.url)) for c in crawls if str(c.id).startswith(typed)]


def offline_barrels(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    barrels = status.barrels if (status := _status(ctx)) else []
    return [plain(barrel.name) for barrel in barrels if not barrel.online and barrel.name.startswith(typed)]


def _status(ctx: click.Context) -> Status | None:
    from rmi.client import connect
    from rmi.discovery import Cluster

    try:
        return connect(Cluster(*(ctx.params.get(name) for name in ("data", "nameserver", "key")))).status()
    except GoogolError:
        return None
