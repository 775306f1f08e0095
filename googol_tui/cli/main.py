"""The entry point: finds the command, and turns errors into one line and exit status 2."""

import difflib
import importlib
import os
import resource
import sys

import click

from googol_tui.wording import plain_lines
from rmi.errors import GoogolError

_OPEN_FILES = 10_240
_BROKEN_PIPE = 141
"""The status that a shell reports for a program killed by SIGPIPE."""
# Each command is the function `NAME_command` in the module of this package that is named here.
_COMMANDS = {
    "up": "running",
    "console": "console",
    "enqueue": "crawling",
    "search": "searching",
    "show": "show",
    "searches": "search_log",
    "synonyms": "curation",
    "pins": "curation",
    "backlinks": "searching",
    "outlinks": "searching",
    "status": "status",
    "crawls": "crawling",
    "pause": "crawling",
    "resume": "crawling",
    "recrawl": "crawling",
    "forget": "crawling",
    "why": "crawling",
    "apply": "sites",
    "config": "sites",
    "hackernews": "assist",
    "ask": "assist",
    "mcp": "mcp",
    "backup": "backup",
    "restore": "backup",
    "export": "transfer",
    "import": "transfer",
    "links": "site_tools",
    "sitemap": "site_tools",
    "broken": "site_tools",
    "grep": "list_tools",
    "schedule": "list_tools",
    "node": "node",
    "model": "model",
    "token": "token",
    "key": "running",
    "retire": "running",
    "completion": "completion",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            if not ctx.resilient_parsing and (near := difflib.get_close_matches(cmd_name, _COMMANDS, 1)):
                ctx.fail(f"No such command {cmd_name!r}. Did you mean {near[0]!r}?")
            return None
        module = importlib.import_module(f"googol_tui.cli.{_COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # Click would exit with 1, which means "nothing found". Buffered output is discarded.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return _BROKEN_PIPE


_CONTEXT = {
    "help_option_names": ["-h", "--help"],
    "max_content_width": 110,
    "color": False if os.environ.get("NO_COLOR") else None,
}


def _use_data(_context: click.Context, _option: click.Parameter, data: str | None) -> None:
    """An option callback, because the group's own function does not run during shell completion."""
    if data:
        os.environ["GOOGOL_DATA"] = data


@click.group(cls=_Commands, context_settings=_CONTEXT)
@click.version_option(package_name="googol")
@click.option(
    "--data",
    metavar="DIR",
    type=click.Path(),
    callback=_use_data,
    expose_value=False,
    help="The data folder, for the command that follows.",
)
def googol() -> None:
    """Your own search engine for the sites you choose.

    \b
    Example:
      googol up docs.python.org/3/
      googol search asyncio queue
    """


def main() -> None:
    _allow_open_files()
    try:
        sys.exit(googol.main(prog_name="googol", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.UsageError as error:
        cause = error.format_message().replace("\n\t", " ")
        _fail(f"{cause}\nSee '{error.ctx.command_path if error.ctx else 'googol'} --help'.")
    except click.ClickException as error:
        _fail(error.format_message())
    except GoogolError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except click.Abort:
        sys.exit(130)


def _allow_open_files() -> None:
    """Raises the limit on open files. macOS starts at 256, which a few hundred connections would use up."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (_OPEN_FILES if hard < 0 else min(hard, _OPEN_FILES), hard))


def _fail(message: str) -> None:
    click.echo(f"googol: {plain_lines(message)}", err=True)
    sys.exit(2)
