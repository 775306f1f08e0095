"""The commands that read the index: `search`, `backlinks` and `outlinks`."""

import shutil
import sys
import textwrap
from collections.abc import Callable
from typing import get_args

import click

from googol_tui import wording
from googol_tui.cli.connection import connect
from googol_tui.cli.options import cluster_options, json_option
from googol_tui.cli.output import plain, print_json, print_notice
from googol_tui.cli.words import WordsCommand, joined
from rmi.discovery import Cluster
from rmi.errors import NotFound
from rmi.searches import LinkList, Result, SearchReply, SearchRequest, Sort

_READABLE_COLUMNS = 110


@click.command("search", cls=WordsCommand)
@click.argument("words", nargs=-1, required=True, metavar="WORD...")
@click.option("--page", type=click.IntRange(1, 2**31), default=1, metavar="N", help="Which ten results to show.")
@click.option(
    "--sort", type=click.Choice(get_args(Sort)), default="relevance", help="Best match first, or most backlinks."
)
@json_option
@cluster_options
def search_command(cluster: Cluster, words: tuple[str, ...], page: int, sort: Sort, as_json: bool) -> None:
    """Search the index, ten results a page.

    In a pipe each result is one line: URL, title and snippet, with tabs between. Exits with 1 when nothing is found.

    \b
    Example:
      googol search asyncio queue
      googol search '"context manager"' -async --page 2
    """
    reply = connect(cluster).search(SearchRequest(joined(words), page, sort))
    if as_json:
        print_json(reply)
    else:
        _print_results(reply)
    if not reply.results:
        sys.exit(1)


def _print_results(reply: SearchReply) -> None:
    for notice in wording.search_notices(reply):
        print_notice(notice)
    if not reply.total:
        print_notice("No results. Try other words, or see what is indexed with 'googol crawls'.")
    elif not reply.results:
        print_notice(f"There is no page {reply.page:,}: the results end at page {reply.pages:,}.")
    elif sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, _READABLE_COLUMNS)
        for result in reply.results:
            click.echo(_styled(result, width))
        more = f" · next: --page {reply.page + 1}" if reply.page < reply.pages else ""
        click.secho(wording.search_totals(reply) + more, dim=True)
    else:
        for result in reply.results:
            click.echo("\t".join(map(plain, (result.url, result.title, result.snippet))))


def _styled(result: Result, width: int) -> str:
    title = click.style(plain(result.title), bold=True, fg="blue")
    backlinks = click.style(wording.counted(result.inbound_links, "backlink"), dim=True)
    lines = [f"{title}  {backlinks}", "  " + click.style(plain(wording.section_url(result)), fg="green")]
    start = 0
    # The lines keep their spaces, so that the highlights' offsets stay valid.
    for line in textwrap.wrap(plain(result.snippet), max(width - 2, 10), drop_whitespace=False):
        lines.append("  " + _highlighted(line, [(begin - start, end - start) for begin, end in result.highlights]))
        start += len(line)
    return "\n".join(lines) + "\n"


def _highlighted(line: str, spans: list[tuple[int, int]]) -> str:
    pieces, at = [], len(line) - len(line.lstrip())
    for begin, end in sorted(spans):
        begin, end = max(begin, at), min(end, len(line))
        if begin < end:
            pieces += [line[at:begin], click.style(line[begin:end], bold=True, fg="yellow")]
            at = end
    return "".join(pieces) + line[at:]


@click.command("backlinks")
@click.argument("url")
@json_option
@cluster_options
def backlinks_command(cluster: Cluster, url: str, as_json: bool) -> None:
    """List the pages that link to a URL.

    \b
    Example:
      googol backlinks docs.python.org/3/library/asyncio.html
    """
    _print_links(connect(cluster).backlinks, url, as_json, "No indexed page links to it.")


@click.command("outlinks")
@click.argument("url")
@json_option
@cluster_options
def outlinks_command(cluster: Cluster, url: str, as_json: bool) -> None:
    """List the pages that a URL links to.

    \b
    Example:
      googol outlinks docs.python.org/3/library/asyncio.html
    """
    _print_links(connect(cluster).outlinks, url, as_json, "It links to no page.")


def _print_links(read: Callable[[str, int], LinkList], url: str, as_json: bool, when_none: str) -> None:
    try:
        parts = [read(url, 1)]
    except NotFound as error:
        parts, when_none = [LinkList(0, 1, 1, [])], str(error)
    while len(parts) < parts[-1].pages:
        parts.append(read(url, len(parts) + 1))
    # A running crawl may push a URL from one page of the list to the next.
    urls = list(dict.fromkeys(link for part in parts for link in part.urls))
    if as_json:
        print_json(urls)
    elif urls:
        click.echo("\n".join(map(plain, urls)))
    if not urls:
        print_notice(when_none)
        sys.exit(1)
