"""Flags that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from rmi.crawls import CrawlSettings, Scope
from rmi.durations import parse_duration
from rmi.limits.cluster import PARTITIONS

Command = Callable[..., Any]

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def cluster_options(command: Command) -> Command:
    """Adds --data, --nameserver and --key, and passes them on as `cluster`."""

    @click.option(
        "--data", envvar="GOOGOL_DATA", metavar="DIR", type=click.Path(path_type=Path), help="The data folder."
    )
    @click.option("--nameserver", envvar="GOOGOL_NAMESERVER", metavar="HOST:PORT", help="A cluster's name server.")
    @click.option("--key", envvar="GOOGOL_KEY", metavar="FILE", type=click.Path(path_type=Path), help="Its key.")
    @functools.wraps(command)
    def with_cluster(data: Path | None, nameserver: str | None, key: Path | None, **others: Any) -> Any:
        from rmi.discovery import Cluster

        return command(cluster=Cluster(data, nameserver, key), **others)

    return with_cluster


def _option(*names: str, **attributes: Any) -> Callable[[Command], Command]:
    return click.option(*names, **attributes)


opensearch_option = _option("--opensearch", metavar="URL", help="Keep the pages in OpenSearch; `off` to stop that.")
partitions_option = _option(
    "--partitions",
    type=click.IntRange(1, PARTITIONS),
    metavar="N",
    help="Parts of the index, fixed at the first start. [default: 1]",
)


def web_options(command: Command) -> Command:
    """Adds the web server's flags, under the names of its options."""
    file = click.Path(exists=True, dir_okay=False, path_type=Path)
    port = click.IntRange(0, 65535)
    for flag in (
        _option("--public-url", metavar="URL", help="Where a reverse proxy publishes the web page."),
        _option("--cert-key", type=file, metavar="FILE", help="The certificate's private key."),
        _option("--cert", type=file, metavar="FILE", help="A certificate, to serve HTTPS."),
        _option("--host", default="127.0.0.1", show_default=True, help="The web page's address."),
        _option("--port", type=port, default=8080, envvar="GOOGOL_PORT", metavar="N", help="Its port. [default: 8080]"),
    ):
        command = flag(command)
    return command


_CRAWL_FLAGS = {
    "scope": _option(
        "--scope", type=click.Choice(get_args(Scope)), help="How far to follow links. [default: prefix, the folder]"
    ),
    "depth": _option("--depth", type=int, metavar="N", help="Follow at most N links from the start."),
    "max_pages": _option("--max-pages", type=int, metavar="N", help="Stop after N pages."),
    "include": _option("--include", multiple=True, metavar="GLOB", help="Crawl only URLs that match."),
    "exclude": _option("--exclude", multiple=True, metavar="GLOB", help="Leave out URLs that match."),
    "delay": _option("--delay", type=float, metavar="SECONDS", help="Between requests to a host. [default: 0.26]"),
    "connections": _option("--connections", type=int, metavar="N", help="To one host at once. [default: 2]"),
    "headers": _option("--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="For the start's origin."),
    "content": _option("--content", metavar="CSS", help="Where the main content of a page is."),
    "every": _option("--every", metavar="DURATION", help="Crawl again this often: 30m, 12h, 7d."),
    "allow_network": _option(
        "--allow-network", multiple=True, metavar="CIDR", help="A private network that links may lead into."
    ),
}


def crawl_options(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Adds the crawl flags, and passes them on as `settings`, which is None when none was given."""
    flags = {name: flag for name, flag in _CRAWL_FLAGS.items() if name not in without}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_settings(**values: Any) -> Any:
            given = {name: value for name in flags if (value := values.pop(name)) not in (None, ())}
            if "every" in given:
                given["every"] = parse_duration(given["every"])
            return command(settings=CrawlSettings(**given) if given else None, **values)

        decorated: Command = with_settings
        for flag in reversed(flags.values()):
            decorated = flag(decorated)
        return decorated

    return decorate
