"""`googol node`: one node in the foreground, for a Procfile, systemd or another machine."""

import functools
import logging
import os
import re
import signal
import socket
import sys
import threading
from collections.abc import Callable
from typing import Any

import click

from googol_tui.cli.options import Command, cluster_options, opensearch_option, partitions_option, web_options
from nodes.runtime.data_dir import prepare
from nodes.runtime.process import SHUTDOWN_HOOKS, ListenAddress
from nodes.runtime.supervisor import READY
from rmi.discovery import NAMESERVER_PORT, Cluster
from rmi.errors import InvalidRequest
from rmi.settings import setting


@click.group("node")
def node_command() -> None:
    """Run one node of a cluster in the foreground. Nodes start in any order and wait for each other.

    \b
    Example:
      googol node nameserver --key cluster.pem --host 10.0.0.1
      googol node barrel --key cluster.pem --nameserver 10.0.0.1:9090
    """


def _node(command: Command) -> Command:
    @cluster_options
    @click.option("--supervised", is_flag=True, hidden=True)
    @functools.wraps(command)
    def run(cluster: Cluster, supervised: bool, **others: Any) -> None:
        logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
        logging.getLogger("nodes").setLevel(logging.INFO)
        for sign in (signal.SIGINT, signal.SIGTERM):
            signal.signal(sign, _leave)
        if supervised:
            threading.Thread(target=_end_with_supervisor, daemon=True).start()
        prepare(cluster)
        command(cluster=cluster, **others)

    return run


def _leave(*_: object) -> None:
    """Every node is made to survive being killed, so there is nothing to wait for but what it asked to do last."""
    for farewell in SHUTDOWN_HOOKS:
        farewell()
    os._exit(0)


def _end_with_supervisor() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    _leave()


def _place_options(port: int = 0) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        @click.option("--host", help="The address to listen on. [default: the one that faces the name server]")
        @click.option(
            "--port", type=click.IntRange(0, 65535), default=port, metavar="N", help=f"[default: {port or 'any'}]"
        )
        @functools.wraps(command)
        def placed(host: str | None, port: int, **others: Any) -> Any:
            return command(place=ListenAddress(host, port), **others)

        return placed

    return decorate


def _ready(address: str) -> None:
    print(READY + address, flush=True)


def _name(given: str | None, usual: str) -> str:
    if given is not None and not re.fullmatch(r"\w[\w.-]{0,79}", given, re.ASCII):
        raise InvalidRequest(f"{given!r} cannot be a name. Use up to 80 letters, digits, dots and hyphens.")
    return given or re.sub(r"[^\w-]", "-", f"{socket.gethostname().partition('.')[0]}-{usual}", flags=re.ASCII)


@node_command.command()
@_place_options(NAMESERVER_PORT)
@_node
def nameserver(cluster: Cluster, place: ListenAddress) -> None:
    """Where the other nodes find each other.

    \b
    Example:
      googol node nameserver --key cluster.pem --host 10.0.0.1
    """
    from nodes.nameserver import run

    run(cluster, place, _ready)


@node_command.command()
@partitions_option
@_place_options()
@_node
def gateway(cluster: Cluster, place: ListenAddress, partitions: int | None) -> None:
    """The frontier, the journal, and the door for clients. A cluster has one.

    \b
    Example:
      googol node gateway --key cluster.pem --nameserver 10.0.0.1:9090 --partitions 2
    """
    from nodes.gateway.server import run

    run(cluster, place, partitions, _ready)


@node_command.command()
@click.option("--name", help="Unique in the cluster, and the same at each start. [default: HOSTNAME-PARTITION]")
@click.option("--partition", type=click.IntRange(0), metavar="K", help="The part of the index to hold. [default: 0]")
@opensearch_option
@_place_options()
@_node
def barrel(
    cluster: Cluster, place: ListenAddress, name: str | None, partition: int | None, opensearch: str | None
) -> None:
    """One replica of one partition of the index.

    \b
    Example:
      googol node barrel --key cluster.pem --nameserver 10.0.0.1:9090 --partition 1
    """
    from nodes.barrel.server import BarrelOptions, run

    opensearch = opensearch or setting(cluster.data, "opensearch")
    opensearch = None if opensearch == "off" else opensearch
    usual = f"opensearch-{partition or 0}" if opensearch else str(partition or 0)
    run(cluster, place, BarrelOptions(_name(name, usual), partition, opensearch), _ready)


@node_command.command()
@click.option("--name", help="Unique in the cluster. [default: HOSTNAME-PID]")
@_place_options()
@_node
def downloader(cluster: Cluster, place: ListenAddress, name: str | None) -> None:
    """Fetches and extracts pages. It stores nothing, so run as many as you like.

    \b
    Example:
      googol node downloader --key cluster.pem --nameserver 10.0.0.1:9090
    """
    from nodes.downloader import run

    run(cluster, place, _name(name, str(os.getpid())), _ready)


@node_command.command()
@web_options
@_node
def web(cluster: Cluster, **options: Any) -> None:
    """The web page and the HTTP API.

    \b
    Example:
      googol node web --key cluster.pem --nameserver 10.0.0.1:9090 --host 0.0.0.0
    """
    from tornado_web.server import WebOptions, serve

    serve(cluster, WebOptions(**options), _ready)
