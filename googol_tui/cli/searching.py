"""The commands that read the index: `search`, `backlinks` and `outlinks`."""

import shutil
import sys
import textwrap
from collections.abc import Callable
from typing import Any, get_args

import click
from msgspec.structs import asdict

from googol_tui import wording
from googol_tui.cli.connection import connect
from googol_tui.cli.options import cluster_options, json_option
from googol_tui.cli.output import print_json, print_notice
from googol_tui.cli.words import WordsCommand, joined
from googol_tui.wording import plain
from rmi.discovery import Cluster
from rmi.errors import NotFound
from rmi.limits.searching import LARGEST_RESULT_PAGE, RESULTS_PER_PAGE
from rmi.searches import Facets, LinkList, Match, Result, SearchReply, SearchRequest, Sort
from rmi.site_names import with_new_site_names
from rmi.sizes import counted

_READABLE_COLUMNS = 110


@click.command("search", cls=WordsCommand)
@click.argument("words", nargs=-1, metavar="WORD...")
@click.option("--page", type=click.IntRange(1, 2**31), default=1, metavar="N", help="Which page of results to show.")
@click.option(
    "--limit",
    type=click.IntRange(1, LARGEST_RESULT_PAGE),
    default=RESULTS_PER_PAGE,
    show_default=True,
    metavar="N",
    help="Results a page.",
)
@click.option(
    "--sort", type=click.Choice(get_args(Sort)), default="relevance", help="Best match, most backlinks or newest first."
)
@click.option(
    "--match",
    type=click.Choice(get_args(Match)),
    default="auto",
    help="all demands every word, and any at least one. Both take the words as typed.",
)
@click.option("--site", multiple=True, metavar="HOST[/PATH]", help="Only pages there. Each filter may be repeated.")
@click.option("--type", multiple=True, metavar="TYPE", help="Only files of this type, such as pdf.")
@click.option("--lang", multiple=True, metavar="CODE", help="Only pages in this language, such as de.")
@click.option("--after", multiple=True, metavar="DATE", help="Only pages from this year, month or day on.")
@click.option("--before", multiple=True, metavar="DATE", help="Only pages from before it.")
@click.option("--facets", is_flag=True, help="Also count all matches by site, type, language and year.")
@json_option
@cluster_options
def search_command(cluster: Cluster, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Search the index.

    In a pipe each result is one line: URL, title and snippet, with tabs between. Exits with 1 when nothing is found.

    \b
    Example:
      googol search asyncio queue
      googol search '"context manager"' -async --page 2
      googol search budget --type pdf --after 2026-03 --sort date
    """
    reply = connect(cluster).search(SearchRequest(joined(words), **options))
    if as_json:
        print_json(reply)
    else:
        _print_results(reply)
    if not reply.results:
        sys.exit(1)


def _print_results(reply: SearchReply) -> None:
    for notice in wording.search_notices(reply):
        print_notice(notice)
    if reply.corrected:
        print_notice("To search for the words as typed, add --match any.")
    elif reply.suggestion:
        print_notice(f"Did you mean “{reply.suggestion}”?")
    if not reply.total:
        print_notice("No results. Try other words, or see what is indexed with 'googol crawls'.")
    elif not reply.results:
        print_notice(f"There is no page {reply.page:,}: the results end at page {reply.pages:,}.")
    elif sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, _READABLE_COLUMNS)
        for result, site_name in with_new_site_names(reply.results):
            click.echo(_styled(result, site_name, width))
        more = f" · next: --page {reply.page + 1}" if reply.page < reply.pages else ""
        click.secho(wording.search_totals(reply) + more, dim=True)
    else:
        for result in reply.results:
            click.echo("\t".join(map(plain, (result.url, result.title, result.snippet))))
    for name, counts in asdict(reply.facets or Facets()).items():
        if counts:
            # In a pipe, standard output has only results.
            listed = ", ".join(f"{plain(facet.value)} ({facet.count:,})" for facet in counts)
            click.echo(f"{click.style(name, bold=True)}: {listed}", err=not sys.stdout.isatty())


def _styled(result: Result, site_name: str | None, width: int) -> str:
    title = click.style(plain(result.title), bold=True, fg="blue")
    if result.subtitle:
        title += click.style(plain(f" › {result.subtitle}"), fg="blue")
    facts = (
        "pinned" * result.pinned,
        site_name,
        result.type != "html" and result.type,
        result.date,
        counted(result.inbound_links, "backlink"),
    )
    lines = [
        f"{title}  {click.style(plain(' · '.join(fact for fact in facts if fact)), dim=True)}",
        "  " + click.style(plain(wording.section_url(result)), fg="green"),
    ]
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
        parts, when_none = [LinkList(0, 1, 1, [], False)], str(error)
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
