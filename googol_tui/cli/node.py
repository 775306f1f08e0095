"""`googol node`: one node in the foreground, for a Procfile, systemd or another machine."""

import functools
import logging
import os
import re
import signal
import socket
import sys
import threading
from typing import Any

import click

from googol_tui.cli.options import (
    Command,
    Decorator,
    cluster_options,
    opensearch_option,
    partitions_option,
    web_options,
)
from nodes.runtime.data_dir import prepare
from nodes.runtime.process import SHUTDOWN_HOOKS, ListenAddress, Ready
from nodes.runtime.supervisor import SupervisorHandler
from rmi.discovery import NAMESERVER_PORT, Cluster
from rmi.errors import GoogolError, InvalidRequest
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
    """Sets up logging, signals and the data folder, and passes `cluster` and `ready` on to the command."""

    @cluster_options
    @click.option("--supervised", is_flag=True, hidden=True)
    @functools.wraps(command)
    def run(cluster: Cluster, supervised: bool, **others: Any) -> None:
        supervisor = SupervisorHandler() if supervised else None
        handlers = [supervisor or logging.StreamHandler()]
        logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)
        logging.getLogger("nodes").setLevel(logging.INFO)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, _exit)
        if supervisor:
            threading.Thread(target=_exit_with_supervisor, daemon=True).start()
        try:
            prepare(cluster)
            command(cluster=cluster, ready=supervisor.report_address if supervisor else _print_address, **others)
        except (GoogolError, OSError) as error:
            if not supervisor:
                raise
            logging.critical("%s", error)
            sys.exit(2)

    return run


def _exit(*_: object) -> None:
    """Runs the shutdown hooks and exits at once. Every node survives being killed, so nothing else needs to finish."""
    for hook in SHUTDOWN_HOOKS:
        hook()
    os._exit(0)


def _exit_with_supervisor() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    _exit()


def _place_options(port: int = 0) -> Decorator:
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


def _print_address(address: str) -> None:
    print(f"Listening at {address}", flush=True)


def _name(given: str | None, suffix: str) -> str:
    if given is not None and not re.fullmatch(r"\w[\w.-]{0,79}", given, re.ASCII):
        raise InvalidRequest(f"{given!r} cannot be a name. Use up to 80 letters, digits, dots and hyphens.")
    return given or re.sub(r"[^\w-]", "-", f"{socket.gethostname().partition('.')[0]}-{suffix}", flags=re.ASCII)


@node_command.command()
@_place_options(NAMESERVER_PORT)
@_node
def nameserver(cluster: Cluster, ready: Ready, place: ListenAddress) -> None:
    """Where the other nodes find each other.

    \b
    Example:
      googol node nameserver --key cluster.pem --host 10.0.0.1
    """
    from nodes.nameserver import run

    run(cluster, place, ready)


@node_command.command()
@partitions_option
@_place_options()
@_node
def gateway(cluster: Cluster, ready: Ready, place: ListenAddress, partitions: int | None) -> None:
    """The frontier, the journal, and the entry point for clients. A cluster has one.

    \b
    Example:
      googol node gateway --key cluster.pem --nameserver 10.0.0.1:9090 --partitions 2
    """
    from nodes.gateway.server import run

    run(cluster, place, partitions, ready)


@node_command.command()
@click.option("--name", help="Unique in the cluster, and the same at each start. [default: HOSTNAME-PARTITION]")
@click.option("--partition", type=click.IntRange(0), metavar="K", help="The partition that it stores. [default: 0]")
@opensearch_option
@_place_options()
@_node
def barrel(
    cluster: Cluster,
    ready: Ready,
    place: ListenAddress,
    name: str | None,
    partition: int | None,
    opensearch: str | None,
) -> None:
    """One replica of one partition of the index.

    \b
    Example:
      googol node barrel --key cluster.pem --nameserver 10.0.0.1:9090 --partition 1
    """
    from nodes.barrel.server import BarrelOptions, run

    opensearch = opensearch or setting(cluster.data, "opensearch")
    opensearch = None if opensearch == "off" else opensearch
    suffix = f"opensearch-{partition or 0}" if opensearch else str(partition or 0)
    run(cluster, place, BarrelOptions(_name(name, suffix), partition, opensearch), ready)


@node_command.command()
@click.option("--name", help="Unique in the cluster. [default: HOSTNAME-PID]")
@_place_options()
@_node
def downloader(cluster: Cluster, ready: Ready, place: ListenAddress, name: str | None) -> None:
    """Fetches and extracts pages. It stores nothing, so run as many as you like.

    \b
    Example:
      googol node downloader --key cluster.pem --nameserver 10.0.0.1:9090
    """
    from nodes.downloader import run

    run(cluster, place, _name(name, str(os.getpid())), ready)


@node_command.command(hidden=True)
@_node
def embedder(cluster: Cluster, ready: Ready) -> None:
    """Runs the embedding model. The gateway starts it."""
    from nodes.embedding.server import run

    run(cluster, ready)


@node_command.command()
@web_options
@_node
def web(cluster: Cluster, ready: Ready, **options: Any) -> None:
    """The web page and the HTTP API.

    \b
    Example:
      googol node web --key cluster.pem --nameserver 10.0.0.1:9090 --host 0.0.0.0
    """
    from tornado_web.server import WebOptions, serve

    serve(cluster, WebOptions(**options), ready)
