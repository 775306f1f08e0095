"""What every node does alike: where it listens, and how it waits for the others."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from rmi.backoff import Backoff
from rmi.discovery import Cluster, address_of
from rmi.errors import GoogolError, Unavailable
from rmi.transport import Listener, tls_context

T = TypeVar("T")
Ready = Callable[[str], None]
"""Told the node's address once it listens."""

SHUTDOWN_HOOKS: list[Callable[[], None]] = []
"""What the node does last when it is asked to stop."""

log = logging.getLogger(__name__)
_EVERY_ADDRESS = ("0.0.0.0", "::")
_QUIET_SECONDS = 2.0


class ListenAddress(Struct, frozen=True):
    host: str | None = None
    """None: the address that faces the name server, which on one machine is loopback."""
    port: int = 0


def listen(cluster: Cluster, place: ListenAddress, certificate: Path | None = None) -> tuple[Listener, str]:
    """A listener, and the address at which the other nodes reach it."""
    host = place.host or with_retries(cluster.facing_host)
    listener = Listener(host, place.port, tls_context(cluster.key, server=True, certificate=certificate))
    if host in _EVERY_ADDRESS:
        host = with_retries(cluster.facing_host)
        if host in ("127.0.0.1", "::1"):
            host = socket.gethostname()
    return listener, address_of(host, listener.port)


def with_retries(call: Callable[[], T]) -> T:
    """Repeats a call for as long as the other side is unavailable, and logs an outage that lasts."""
    backoff = Backoff()
    began, told = time.monotonic(), ""
    while True:
        try:
            answer = call()
        except Unavailable as error:
            if str(error) != told and time.monotonic() - began > _QUIET_SECONDS:
                told = str(error)
                log.warning("Waiting: %s", error)
            time.sleep(backoff.next())
        else:
            if told:
                log.info("Going on.")
            return answer


def critical_thread(step: Callable[[], object]) -> None:
    """Repeats a step for ever. If it fails the process ends, since a node with a dead thread would only seem alive."""

    def repeat() -> None:
        try:
            while True:
                step()
        except GoogolError as error:
            log.error("%s", error)
            os._exit(2)
        except BaseException:
            log.exception("A thread failed, so the node stops.")
            os._exit(1)

    threading.Thread(target=repeat, daemon=True).start()
