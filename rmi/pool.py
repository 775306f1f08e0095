"""The connection pool behind every stub, in every process that makes remote calls."""

import functools
import ssl
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from rmi.errors import Unavailable
from rmi.limits import cluster as limits
from rmi.transport import Connection, Unreachable


class _Handshakes:
    """A node does its TLS handshakes in one thread. In a burst of them, the last would time out in its queue."""

    def __init__(self) -> None:
        self.slots = threading.Semaphore(limits.CONCURRENT_HANDSHAKES)
        self.succeeded_at = float("-inf")


@functools.lru_cache
def _handshakes_with(address: str) -> _Handshakes:
    return _Handshakes()


class ConnectionPool:
    """Connections to one remote object. Threads share them, and broken ones are replaced."""

    def __init__(
        self,
        name: str,
        locate: Callable[[], str],
        context: Callable[[], ssl.SSLContext],
        unavailable: Callable[[str, str], Unavailable],
        seconds: float,
        alive: Callable[[], bool] | None = None,
    ) -> None:
        """`locate` gives the object's address, and `unavailable` makes the error for an address and a cause.

        A call times out after `seconds`, unless `alive` says that the node is only slow: see `Connection.call`.
        """
        self.seconds = seconds
        self._name = name
        self._locate = locate
        self._context = context
        self._unavailable = unavailable
        self._alive = alive
        self._address = ""
        self._idle: deque[Connection] = deque(maxlen=limits.POOLED_CONNECTIONS)

    def __call__(self, method: str, *arguments: object) -> Any:
        try:
            return self._call(method, arguments)
        except Unreachable as error:
            raise self.failure(error) from error

    def borrow(self) -> Connection | None:
        """An idle connection, if there is one. Give it back only after reading a whole reply."""
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def give_back(self, connection: Connection) -> None:
        self._idle.append(connection)

    def failure(self, error: Unreachable) -> Unavailable:
        """Drops the idle connections, and returns the error to raise. Finding the cause may block."""
        self._idle.clear()
        return self._unavailable(self._address, str(error))

    def _call(self, method: str, arguments: tuple[object, ...]) -> Any:
        if idle := self.borrow():
            try:
                return self._call_on(idle, method, arguments)
            except Unreachable as error:
                if error.timed_out:
                    raise
            # The other side closed that connection while it was idle, or has restarted.
            self._idle.clear()
        return self._call_on(self._connect(), method, arguments)

    def _call_on(self, connection: Connection, method: str, arguments: tuple[object, ...]) -> Any:
        reply = connection.call(method, *arguments, alive=self._alive)
        self.give_back(connection)
        return reply

    def _connect(self) -> Connection:
        """The last address is tried first, so that calls go on while the name server is down."""
        last = self._address
        if last:
            try:
                return self._open(last)
            except Unreachable:
                if (address := self._locate()) == last:
                    raise
        else:
            address = self._locate()
        self._address = address
        return self._open(address)

    def _open(self, address: str) -> Connection:
        """Waits for a handshake slot for as long as the node keeps accepting this process's other connections."""
        handshakes, seconds = _handshakes_with(address), min(self.seconds, limits.CONNECT_SECONDS)
        while not handshakes.slots.acquire(timeout=seconds):
            if time.monotonic() - handshakes.succeeded_at > seconds:
                raise Unreachable(TimeoutError())
        try:
            connection = self.borrow() or Connection(self._name, address, self._context(), self.seconds)
            handshakes.succeeded_at = time.monotonic()
            return connection
        finally:
            handshakes.slots.release()
