"""The commands that manage crawls: `enqueue`, `crawls`, `pause`, `resume`, `recrawl`, `forget` and `why`."""

import sys

import click

from googol_tui import wording
from googol_tui.cli.completion import crawl_ids
from googol_tui.cli.connection import connect
from googol_tui.cli.options import change_options, cluster_options, json_option
from googol_tui.cli.output import print_json, print_notice, progress
from googol_tui.cli.tables import coloured, crawl_line, note_lines, print_crawls
from googol_tui.cli.waiting import wait_for
from googol_tui.wording import plain
from rmi.contracts import Gateway
from rmi.crawl_settings import SettingsChange
from rmi.crawls import CrawlInfo
from rmi.discovery import Cluster
from rmi.errors import GoogolError, Unavailable
from rmi.sizes import counted

_crawl_argument = click.argument("crawl", metavar="ID-OR-URL", shell_complete=crawl_ids)
_wait_option = click.option(
    "--wait", is_flag=True, help="Return once every page is searchable. Exit with 1 unless the crawl is healthy."
)


def _print_crawl(crawl: CrawlInfo, as_json: bool) -> None:
    if as_json:
        print_json(crawl)
    else:
        click.echo(crawl_line(crawl))


def _print_note(crawl: CrawlInfo) -> None:
    for line in note_lines(crawl):
        print_notice(line)


@click.command("enqueue")
@click.argument("urls", nargs=-1, metavar="URL...")
@click.option("--from", "source", metavar="FILE", type=click.Path(), help="A list of URLs; - is standard input.")
@_wait_option
@click.option("--reset", is_flag=True, help="Set all other flags of an existing crawl back to their defaults.")
@change_options
@json_option
@cluster_options
def enqueue_command(
    cluster: Cluster,
    urls: tuple[str, ...],
    source: str | None,
    wait: bool,
    reset: bool,
    change: SettingsChange,
    as_json: bool,
) -> None:
    """Start a crawl for each URL.

    A crawl that exists is joined, not repeated. A flag replaces its earlier value, and the other flags stay.
    A URL that is refused is reported, and the others still start.

    \b
    Example:
      googol enqueue docs.python.org/3/ --wait
      googol enqueue --from bookmarks.txt --depth 0
    """
    if source is not None:
        from nodes.tools.lists import read_urls

        urls += tuple(read_urls(source))
    if not urls:
        raise click.UsageError("The list has no URL." if source else "Name a URL, or a list with --from FILE.")
    gateway = connect(cluster)
    crawls, refused = _enqueue_all(gateway, urls, change, reset)
    if wait:
        crawls = wait_for(gateway, crawls)
    if as_json and crawls:
        print_json(crawls)
    elif not as_json:
        for crawl in crawls:
            click.echo(crawl_line(crawl))
            if not wait:
                _print_note(crawl)
    if refused:
        sys.exit(2)
    if wait and any(crawl.health != "ok" for crawl in crawls):
        sys.exit(1)


def _enqueue_all(
    gateway: Gateway, urls: tuple[str, ...], change: SettingsChange, reset: bool
) -> tuple[list[CrawlInfo], bool]:
    """The distinct crawls that were started or joined, and whether any URL was refused."""
    crawls: dict[int, CrawlInfo] = {}
    refusals: set[str] = set()
    with progress("Enqueueing") as bar:
        for done, url in enumerate(urls):
            bar.update(done, len(urls))
            try:
                crawl = gateway.enqueue(url, change.settings, reset, change.clear)
            except Unavailable as error:
                if not crawls:
                    raise
                raise type(error)(f"{error}\nThe URLs from {url} on were not enqueued. Run this again.") from error
            except GoogolError as error:
                # A bad flag gives the same error for every URL, so it is printed once.
                if str(error) not in refusals:
                    refusals.add(str(error))
                    click.echo(f"googol: {plain(str(error))}", err=True)
            else:
                crawls[crawl.id] = crawl
                for sentence in crawl.changes:
                    print_notice(f"Crawl {crawl.id}: {sentence}")
    return list(crawls.values()), bool(refusals)


@click.command("crawls")
@json_option
@cluster_options
def crawls_command(cluster: Cluster, as_json: bool) -> None:
    """List each crawl with its id, state, counts and flags, and explain any that is not healthy.

    \b
    Example:
      googol crawls
    """
    crawls = connect(cluster).status().crawls
    if as_json:
        print_json(crawls)
    elif not crawls:
        print_notice("There is no crawl yet. Start one with 'googol enqueue URL'.")
    else:
        print_crawls(crawls)
        for crawl in crawls:
            _print_note(crawl)


@click.command("pause")
@_crawl_argument
@json_option
@cluster_options
def pause_command(cluster: Cluster, crawl: str, as_json: bool) -> None:
    """Pause a crawl. Its queue is kept, and no scheduled round starts.

    \b
    Example:
      googol pause 1
    """
    info = connect(cluster).pause(crawl)
    _print_crawl(info, as_json)
    if info.state == "done":
        print_notice(f"Crawl {info.id} had already ended. No further round starts until `googol resume {info.id}`.")


@click.command("resume")
@_crawl_argument
@json_option
@cluster_options
def resume_command(cluster: Cluster, crawl: str, as_json: bool) -> None:
    """Resume a paused crawl.

    \b
    Example:
      googol resume docs.python.org/3/
    """
    _print_crawl(connect(cluster).resume(crawl), as_json)


@click.command("recrawl")
@_crawl_argument
@click.option("--accept", is_flag=True, help="First apply the changes that were held back.")
@_wait_option
@json_option
@cluster_options
def recrawl_command(cluster: Cluster, crawl: str, accept: bool, wait: bool, as_json: bool) -> None:
    """Check every page of a crawl again.

    If many pages vanish or come to look alike, as in an outage, those changes are held back and the old pages stay.

    \b
    Example:
      googol recrawl docs.python.org/3/ --wait
      googol recrawl 1 --accept
    """
    gateway = connect(cluster)
    info = gateway.recrawl(crawl, accept)
    if wait:
        [info] = wait_for(gateway, [info])
    _print_crawl(info, as_json)
    if not wait and not as_json:
        _print_note(info)
    if wait and info.health != "ok":
        sys.exit(1)


@click.command("forget")
@_crawl_argument
@json_option
@cluster_options
def forget_command(cluster: Cluster, crawl: str, as_json: bool) -> None:
    """Remove a crawl and its pages.

    Pages that also belong to another crawl stay.

    \b
    Example:
      googol forget 1
    """
    info = connect(cluster).forget(crawl)
    if as_json:
        print_json(info)
    else:
        click.echo(f"Crawl {info.id} forgotten: {plain(info.url)} ({counted(info.indexed, 'page')})")


@click.command("why")
@click.argument("url")
@json_option
@cluster_options
def why_command(cluster: Cluster, url: str, as_json: bool) -> None:
    """Explain what happened to a URL, and why.

    \b
    Example:
      googol why docs.python.org/3/genindex-all.html
    """
    why = connect(cluster).why(url)
    if as_json:
        print_json(why)
        return
    click.echo(f"{coloured(why.state)}: {plain(why.url)}\n{wording.explanation(why)}")
