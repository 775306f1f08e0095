"""What every node process needs: a listener, retries while other nodes are away, and threads that must not die."""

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
"""Called with the node's address once it listens."""

SHUTDOWN_HOOKS: list[Callable[[], None]] = []
"""Run in order when the node is asked to stop."""

log = logging.getLogger(__name__)
_EVERY_ADDRESS = ("0.0.0.0", "::")
_QUIET_SECONDS = 2.0
"""An outage shorter than this is not logged."""


class ListenAddress(Struct, frozen=True):
    host: str | None = None
    """None: the address on the route to the name server, which on one machine is loopback."""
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
    began, logged = time.monotonic(), ""
    while True:
        try:
            answer = call()
        except Unavailable as error:
            if str(error) != logged and time.monotonic() - began > _QUIET_SECONDS:
                logged = str(error)
                log.warning("Waiting: %s", error)
            time.sleep(backoff.next())
        else:
            if logged:
                log.info("No longer waiting.")
            return answer


def critical_thread(step: Callable[[], object]) -> None:
    """Repeats a step for ever. If it fails the process ends, since a node with a dead thread would only seem alive."""

    def repeat() -> None:
        try:
            while True:
                step()
        except GoogolError as error:
            log.critical("%s", error)
            os._exit(2)
        except BaseException:
            log.exception("A thread failed, so the node stops.")
            os._exit(1)

    threading.Thread(target=repeat, daemon=True).start()
