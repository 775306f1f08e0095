"""How a command reaches the gateway, waiting first for a cluster that `googol up` is still starting."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rmi.contracts import Gateway
from rmi.discovery import Cluster
from rmi.errors import GatewayUnavailable
from rmi.limits.cluster import CALL_SECONDS, START_SECONDS
from rmi.limits.console import START_GRACE_SECONDS
from rmi.stubs import stub_for

_POLL_SECONDS = 0.05


def connect(cluster: Cluster) -> Gateway:
    """As `rmi.client.connect`, but the first call waits while the data folder's cluster starts.

    In `googol up & googol search …` the search may run before `up` has made the folder, so a cluster that is absent
    also gets a moment to appear.
    """
    pool = cluster.gateway_pool(CALL_SECONDS)
    may_wait = cluster.nameserver is None

    def send(method: str, arguments: bytes) -> bytes | list[str]:
        nonlocal may_wait
        began = time.monotonic()
        while True:
            waited = time.monotonic() - began
            if not (may_wait and waited < START_SECONDS and _is_starting(cluster)):
                try:
                    answer: bytes | list[str] = pool(method, arguments)
                except GatewayUnavailable:
                    if not may_wait or time.monotonic() - began > START_GRACE_SECONDS:
                        raise
                else:
                    may_wait = False
                    return answer
            time.sleep(_POLL_SECONDS)

    return stub_for(Gateway, send)  # type: ignore[type-abstract]


@contextmanager
def marked_as_starting(cluster: Cluster) -> Iterator[None]:
    """Makes commands wait meanwhile. The mark is a file lock, so it also ends when the process is killed."""
    with _lock_file(cluster).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _is_starting(cluster: Cluster) -> bool:
    try:
        with _lock_file(cluster).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _lock_file(cluster: Cluster) -> Path:
    return cluster.data / "locks" / "starting"
