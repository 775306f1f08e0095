"""`enqueue`, `crawls`, `pause`, `resume`, `recrawl`, `forget` and `why`."""

import sys

import click

from googol_tui import wording
from googol_tui.cli.completion import crawl_ids
from googol_tui.cli.connection import connect
from googol_tui.cli.options import change_options, cluster_options, json_option
from googol_tui.cli.output import plain, print_json, progress, tell
from googol_tui.cli.tables import coloured, print_crawls
from googol_tui.cli.waiting import tell_note, wait_for
from googol_tui.enqueueing import enqueue
from rmi.contracts import Gateway
from rmi.crawl_settings import SettingsChange
from rmi.crawls import CrawlInfo
from rmi.discovery import Cluster
from rmi.errors import GoogolError, Unavailable

_crawl_argument = click.argument("crawl", metavar="ID-OR-URL", shell_complete=crawl_ids)
_wait_option = click.option("--wait", is_flag=True, help="Return once every page is searchable.")


def _print_crawl(crawl: CrawlInfo) -> None:
    line = f"Crawl {crawl.id} {coloured(crawl.state)}: {plain(crawl.url)} ({wording.crawl_counts(crawl)})"
    click.echo(" ".join([line, *map(plain, crawl.flags)]))


def _report(crawl: CrawlInfo, as_json: bool) -> None:
    if as_json:
        print_json(crawl)
    else:
        _print_crawl(crawl)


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
        raise click.UsageError("The list holds no URL." if source else "Name a URL, or a list with --from FILE.")
    gateway = connect(cluster)
    crawls, refused = _enqueue_all(gateway, urls, change, reset)
    if wait:
        crawls = wait_for(gateway, crawls)
    if as_json and crawls:
        print_json(crawls)
    elif not as_json:
        for crawl in crawls:
            _print_crawl(crawl)
            if not wait:
                tell_note(crawl)
    if refused:
        sys.exit(2)
    if wait and not all(crawl.indexed for crawl in crawls):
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
                crawl, changes = enqueue(gateway, url, change, reset)
            except Unavailable as error:
                if not crawls:
                    raise
                raise type(error)(f"{error}\nThe URLs from {url} on were not enqueued. Run this again.") from error
            except GoogolError as error:
                # A wrong flag is refused in the same words for every URL.
                if str(error) not in refusals:
                    refusals.add(str(error))
                    click.echo(f"googol: {plain(str(error))}", err=True)
            else:
                crawls[crawl.id] = crawl
                for sentence in changes:
                    tell(f"Crawl {crawl.id}: {sentence}")
    return list(crawls.values()), bool(refusals)


@click.command("crawls")
@json_option
@cluster_options
def crawls_command(cluster: Cluster, as_json: bool) -> None:
    """List each crawl with its id, state and counts.

    \b
    Example:
      googol crawls
    """
    crawls = connect(cluster).status().crawls
    if as_json:
        print_json(crawls)
    elif not crawls:
        tell("There is no crawl yet. Start one with 'googol enqueue URL'.")
    else:
        print_crawls(crawls)
        for crawl in crawls:
            tell_note(crawl)


@click.command("pause")
@_crawl_argument
@json_option
@cluster_options
def pause_command(cluster: Cluster, crawl: str, as_json: bool) -> None:
    """Pause a crawl. Its queue is kept.

    \b
    Example:
      googol pause 1
    """
    info = connect(cluster).pause(crawl)
    _report(info, as_json)
    if info.state == "done":
        held = f"Its next round is held until: googol resume {info.id}" if info.every else "There is nothing to pause."
        tell(f"Crawl {info.id} had already ended. {held}")


@click.command("resume")
@_crawl_argument
@json_option
@cluster_options
def resume_command(cluster: Cluster, crawl: str, as_json: bool) -> None:
    """Go on with a paused crawl.

    \b
    Example:
      googol resume docs.python.org/3/
    """
    _report(connect(cluster).resume(crawl), as_json)


@click.command("recrawl")
@_crawl_argument
@_wait_option
@json_option
@cluster_options
def recrawl_command(cluster: Cluster, crawl: str, wait: bool, as_json: bool) -> None:
    """Check every page of a crawl again.

    \b
    Example:
      googol recrawl docs.python.org/3/ --wait
    """
    gateway = connect(cluster)
    info = gateway.recrawl(crawl)
    if wait:
        [info] = wait_for(gateway, [info])
    _report(info, as_json)
    if wait and not info.indexed:
        sys.exit(1)


@click.command("forget")
@_crawl_argument
@json_option
@cluster_options
def forget_command(cluster: Cluster, crawl: str, as_json: bool) -> None:
    """Remove a crawl and its pages.

    Pages that another crawl also holds stay.

    \b
    Example:
      googol forget 1
    """
    info = connect(cluster).forget(crawl)
    if as_json:
        print_json(info)
    else:
        click.echo(f"Crawl {info.id} forgotten: {plain(info.url)} ({wording.counted(info.indexed, 'page')})")


@click.command("why")
@click.argument("url")
@json_option
@cluster_options
def why_command(cluster: Cluster, url: str, as_json: bool) -> None:
    """Tell what became of a URL, and why.

    \b
    Example:
      googol why docs.python.org/3/genindex-all.html
    """
    why = connect(cluster).why(url)
    if as_json:
        print_json(why)
        return
    click.echo(f"{coloured(why.state)}: {plain(why.url)}\n{plain(why.reason)}")
