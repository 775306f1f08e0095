"""The commands that run a cluster: `up`, `key` and `retire`."""

import contextlib
import functools
import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from googol_tui.cli.completion import offline_barrels
from googol_tui.cli.connection import connect, marked_as_starting
from googol_tui.cli.options import change_options, cluster_options, opensearch_option, partitions_option, web_options
from googol_tui.cli.sites import apply_file, read_file
from googol_tui.cli.waiting import report_for_ever
from googol_tui.wording import plain
from rmi.crawl_settings import SettingsChange
from rmi.crawls import CrawlInfo
from rmi.errors import GoogolError, InvalidRequest
from rmi.limits import cluster as limits
from rmi.limits.web import SIGN_IN_LINK_SECONDS
from rmi.settings import setting

if TYPE_CHECKING:
    from rmi.discovery import Cluster

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_NODES = click.IntRange(1, limits.LOCAL_NODES)


@click.command("up")
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option("--sites", type=click.Path(dir_okay=False), metavar="FILE", help="A sites file to apply at the start.")
@click.option("--headless", is_flag=True, help="Do not open the console.")
@web_options
@click.option("--replicas", type=_NODES, metavar="N", help="Barrels for each partition. [default: 2]")
@partitions_option
@click.option("--downloaders", type=_NODES, metavar="N", help="[default: one for every two cores, at least 2]")
@opensearch_option
@change_options
@cluster_options
def up_command(
    cluster: "Cluster",
    urls: tuple[str, ...],
    sites: str | None,
    headless: bool,
    change: SettingsChange,
    replicas: int | None,
    partitions: int | None,
    downloaders: int | None,
    opensearch: str | None,
    **web: Any,
) -> None:
    """Start a cluster on this machine and crawl the URLs.

    Quitting the console, or Ctrl-C, stops every node. The next `up` has all the pages and continues the crawls.

    \b
    Example:
      googol up docs.python.org/3/
      googol up --sites sites.toml --headless
    """
    from nodes.runtime.local_cluster import Layout, LocalCluster
    from nodes.runtime.process import with_retries

    _check(urls, change)
    sites_file = None if sites is None else read_file(sites)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in web.items() if value is not None]
    console_open = threading.Event()
    opensearch = opensearch or setting(cluster.data, "opensearch")

    def notify(message: str) -> None:
        if not console_open.is_set():
            with contextlib.suppress(OSError):
                click.echo(plain(click.unstyle(message)), err=True)

    for number in _STOP_SIGNALS:
        # Under nohup, SIGHUP stays ignored. SIGINT does not, though a shell ignores it for every background job.
        if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:
            signal.signal(number, _stop)
    with LocalCluster(cluster, Layout(flags, replicas, partitions, downloaders, opensearch), notify) as local:
        try:
            crawls: list[CrawlInfo] = []
            with marked_as_starting(cluster):
                url = local.start()
                if sites_file:
                    applied = with_retries(functools.partial(apply_file, local.gateway, sites_file))
                    crawls += [local.gateway.crawl(str(number)) for number in applied.started]
                    for line in applied.lines():
                        notify(line)
                for typed in urls:
                    enqueue = functools.partial(local.gateway.enqueue, typed, change.settings, False, change.clear)
                    crawls.append(crawl := with_retries(enqueue))
                    for sentence in crawl.changes:
                        notify(f"Crawl {crawl.id}: {sentence}")
            click.echo(_greeting(cluster, url))
            if headless or not (sys.stdin.isatty() and sys.stdout.isatty()):
                notify(f"Its data is in {cluster.data}. Ctrl-C stops it.")
                report_for_ever(local.gateway, crawls, notify)
            else:
                from googol_tui.console.app import run_console

                console_open.set()
                run_console(cluster, url)
        finally:
            for number in _STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)


def _greeting(cluster: "Cluster", url: str) -> str:
    """Programs read the base URL from the end of the first line."""
    from rmi.tokens import sign_in_link

    if not sys.stdout.isatty():
        # The link is a secret, and this output may go to a log.
        return f"Googol is up at {url}\nFor a link that signs you in, run: googol token --link"
    return (
        f"Googol is up at {url}\n"
        f"{sign_in_link(cluster, url)}\n"
        f"That link signs you in once, within {SIGN_IN_LINK_SECONDS // 60} minutes. For another: googol token --link"
    )


def _stop(*_: object) -> None:
    sys.exit(0)


def _check(urls: tuple[str, ...], change: SettingsChange) -> None:
    """Reports a mistake in the command before any node starts."""
    if change != SettingsChange() and not urls:
        raise InvalidRequest("Crawl flags need a URL to apply to, as in: googol up example.org --depth 2")
    if urls:
        from nodes.crawling.urls import parse_typed

        for url in urls:
            parse_typed(url)
    if change.settings:
        from nodes.crawling.settings import check_settings

        check_settings(change.settings, partial=True)


@click.command("key")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def key_command(file: Path) -> None:
    """Write a new cluster key. Anyone who has the file can join the cluster.

    \b
    Example:
      googol key cluster.pem
    """
    from rmi.keys import write_key

    try:
        write_key(file)
    except FileExistsError:
        raise InvalidRequest(f"{file} exists, and a key is never replaced. Name another file.") from None
    except OSError as error:
        raise GoogolError(f"Cannot write {file}: {error.strerror}.") from error
    click.echo(f"Wrote {file}. Copy it to each machine of the cluster, and to nobody else.")


@click.command("retire")
@click.argument("barrel", shell_complete=offline_barrels)
@cluster_options
def retire_command(cluster: "Cluster", barrel: str) -> None:
    """Stop waiting for a barrel that will not come back.

    \b
    Example:
      googol retire barrel-0-2
    """
    connect(cluster).retire(barrel)
    click.echo(f"Retired {plain(barrel)}.")
