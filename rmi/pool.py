"""A line to one remote object: connections that are kept, shared between threads, and made again when they break."""

import ssl
from collections import deque
from collections.abc import Callable
from typing import Any

from rmi.errors import Unavailable
from rmi.transport import Connection, Unreachable

_KEPT_CONNECTIONS = 32


class ConnectionPool:
    def __init__(
        self,
        name: str,
        locate: Callable[[], str],
        context: Callable[[], ssl.SSLContext],
        unavailable: Callable[[str, str], Unavailable],
        seconds: float,
    ) -> None:
        """`locate` gives the object's address. `unavailable` makes the error for an address and a cause."""
        self._name = name
        self._locate = locate
        self._context = context
        self._unavailable = unavailable
        self._seconds = seconds
        self._address = ""
        self._idle: deque[Connection] = deque(maxlen=_KEPT_CONNECTIONS)

    def __call__(self, method: str, *arguments: object) -> Any:
        try:
            return self._call(method, arguments)
        except Unreachable as error:
            raise self.lost(error) from error

    def borrow(self) -> Connection | None:
        """An open connection, if one lies idle. It is to be given back only after a whole answer."""
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def give_back(self, connection: Connection) -> None:
        self._idle.append(connection)

    def lost(self, error: Unreachable) -> Unavailable:
        """Drops the idle connections, and returns the error to raise. Finding the cause may block."""
        self._idle.clear()
        return self._unavailable(self._address, str(error))

    def _call(self, method: str, arguments: tuple[object, ...]) -> Any:
        if not (kept := self.borrow()):
            return self._over(self._dial(), method, arguments)
        try:
            return self._over(kept, method, arguments)
        except Unreachable as error:
            if error.timed_out:
                raise
        # The other side closed that connection while it lay idle, or has restarted.
        self._idle.clear()
        return self._over(self._dial(), method, arguments)

    def _over(self, connection: Connection, method: str, arguments: tuple[object, ...]) -> Any:
        answer = connection.call(method, *arguments)
        self.give_back(connection)
        return answer

    def _dial(self) -> Connection:
        """The last address is tried first, so that calls go on while the name server is down."""
        last = self._address
        if last:
            try:
                return Connection(self._name, last, self._context(), self._seconds)
            except Unreachable:
                if (address := self._locate()) == last:
                    raise
        else:
            address = self._locate()
        self._address = address
        return Connection(self._name, address, self._context(), self._seconds)
